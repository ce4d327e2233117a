#include "formats/onnx/onnx.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "formats/paddle/recipe.h"
#include "formats/transformers/transformers.h"
#include "graph/onnx/external_data.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

ModelFile described(GraphModel graph, fs::path path, std::span<const std::uint8_t> bytes, const OpenOptions& options) {
  Value properties = Value::map();
  for (const auto& [key, value] : graph.metadata) properties.append(key, Value::scalar(value));
  Metadata metadata = read_metadata(properties);
  if (!metadata.task) paddle::find_recipe({graph, path, options.is_for_ocr}, metadata);
  return {kOnnxFormat, std::move(path), bytes, std::move(metadata), std::make_shared<GraphModel>(std::move(graph))};
}

}  // namespace

// ONNX has no magic number, but every writer starts with field 1, the IR version.
bool is_onnx(const ModelSource& source) { return source.head().starts_with('\x08'); }

ModelFile open_onnx(const ModelSource& source, const OpenOptions& options) {
  if (source.path().empty()) return described(read_onnx(source.content()), {}, source.bytes(), options);
  return described(read_onnx_file(source.path()), source.path(), {}, options);
}

ModelFile hold_onnx(const ModelFile& file) {
  GraphModel whole = *file.graph;
  ExternalData(whole, {}).bring_inside();
  std::size_t bytes = 0;
  bool lacks_weights = false;
  for_each_constant(whole, [&](const Constant& constant) {
    for (const std::string_view field : constant.raw.fields) bytes += field.size();
    lacks_weights = lacks_weights || !constant.external.empty();
  });
  if (lacks_weights || bytes > limits::kHeldBytes) return file;
  const auto copy = std::make_shared<std::string>(write_onnx(whole));
  return file.with_graph(read_onnx(*copy, copy));
}

std::vector<std::string> onnx_companions(const fs::path& file) {
  std::set<std::string> locations;
  const GraphModel model = read_onnx_file(file);
  for_each_constant(model, [&](const Constant& constant) {
    if (!constant.external.empty()) locations.insert(external_location(constant).lexically_normal().generic_string());
  });
  if (paddle::is_from_paddle(model)) locations.insert(paddle::kConfigNames.begin(), paddle::kConfigNames.end());
  if (is_transformers_export(model)) locations.merge(configs_of_export(file));
  return {locations.begin(), locations.end()};
}

}  // namespace tercel
