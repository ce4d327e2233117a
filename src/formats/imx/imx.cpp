#include "formats/imx/imx.h"

#include <algorithm>

#include "base/error.h"
#include "base/protobuf.h"
#include "formats/imx/operators.h"
#include "formats/onnx/onnx.h"
#include "graph/check.h"
#include "graph/edit.h"
#include "graph/expr.h"

namespace tercel {
namespace {

/// Sony's converter leaves other ONNX files beside it.
std::optional<fs::path> find_in(const fs::path& folder) {
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.filename().string().ends_with("_imx.onnx") && !file.filename().string().starts_with('.')) return file;
  }
  return std::nullopt;
}

/// From boxes, scores and classes, and then keypoints, or coefficients and prototypes, or integers that say no more.
void join_rows(Graph& graph) {
  if (graph.outputs.size() < 3) fail(ErrorKind::model, "it has NMS, but no outputs of boxes, scores and classes");
  const std::vector<ValueInfo> outputs = graph.outputs;
  GraphBuilder builder(std::move(graph), "rows");
  builder.take_outputs();
  const auto output = [&](std::size_t index) { return Expr(builder, outputs[index].name); };
  Exprs columns{output(0), unsqueeze(output(1), 2), unsqueeze(to_float(output(2)), 2)};
  if (outputs.size() > 3 && outputs[3].type.element == ElementType::float32)
    columns.push_back(reshape(output(3), {0, 0, -1}));
  builder.output(concat(columns, 2).name());
  if (outputs.size() > 4 && outputs[4].type.element == ElementType::float32) builder.output(outputs[4].name);
  graph = std::move(builder).graph();
}

}  // namespace

bool is_imx(const ModelSource& source) {
  constexpr std::uint32_t kOpsetImport = 8;
  constexpr std::uint32_t kDomain = 1;
  if (source.is_folder()) return find_in(source.path()).has_value();
  return is_onnx(source) && protobuf::has_field(source.content(), [](const protobuf::Field& field) {
           return field.number() == kOpsetImport &&
                  protobuf::Message(field.bytes()).text(kDomain) == imx::kQuantizerDomain;
         });
}

ModelFile open_imx(const ModelSource& source, const OpenOptions& options) {
  constexpr std::int64_t kOldestOpset = 13;  // Of the operators that the lowering writes.
  if (source.is_folder()) return open_part(source.path(), find_in(source.path()).value().filename(), open_imx, options);
  ModelFile file = hold_onnx(open_onnx(source, options));
  GraphModel model = *file.graph;
  if (model.opset() < kOldestOpset)
    fail(ErrorKind::model, "it has operator set {}. Export it with {} or later", model.opset(), kOldestOpset);
  const bool has_nms = std::ranges::count(model.graph.nodes, imx::kNmsDomain, &Node::domain) > 0;
  imx::lower_operators(model);
  if (has_nms) join_rows(model.graph);
  model.graph.annotations.clear();
  check_structure(model);
  prune(model.graph);
  declare_outputs(model);
  file.format = kImxFormat;
  file.rounds_activations = true;
  return file.with_graph(std::move(model));
}

}  // namespace tercel
