#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/text.h"
#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {
namespace {

bool is_about_size(const ValueInfo& input) { return is_one_of(input.name, {"scale_factor", "im_shape"}); }

std::size_t rank_of(const ValueInfo& value) { return value.type.shape.value_or(Dims{}).size(); }

/// Says that each picture was never scaled, so that the boxes stay in the input's pixels.
void feed_sizes(Graph& graph, const std::string& picture) {
  std::vector<ValueInfo> fed = graph.inputs;
  std::erase_if(fed, std::not_fn(is_about_size));
  std::erase_if(graph.inputs, is_about_size);
  GraphBuilder builder(std::move(graph), "sizes");
  const Expr x(builder, picture);
  for (const ValueInfo& input : fed) {
    const Operand each = input.name == "im_shape" ? Operand(to_float(slice(op("Shape", {x}), 0, 2))) : 1.0F;
    builder.add({"Identity", {cast(expand(each, {size_of(x, 0), 2}), input.type.element).name()}, {input.name}});
  }
  graph = std::move(builder).graph();
}

/// From class, score and corners for the whole batch. Each picture gets all rows, and those of others score 0.
Expr final_rows(const Expr& rows, const Expr& counts, bool is_one_picture) {
  const Expr ordered = op("Gather", {rows, Index{2, 3, 4, 5, 1, 0}}, {integer_attribute("axis", 1)});
  Expr all = op("Reshape", {ordered, Index{1, -1, 6}});
  if (is_one_picture) return all;
  const Expr sizes = reshape(to_float(counts), {-1, 1, 1});
  std::int64_t first_axis = 0;
  const Expr ends = op("CumSum", {sizes, rows.constant(Tensor(ElementType::int64, {}, &first_axis))});
  const Expr place = reshape(to_float(count_up(size_of(rows, 0))), {1, -1, 1}) + 0.5F;
  return all * to_float(op("And", {place > ends - sizes, place < ends}));
}

/// From corners [batch, anchors, 4] and scores [batch, classes, anchors].
Expr raw_head(const Expr& corners, const Expr& scores) {
  const Expr first = slice(transpose(corners, {0, 2, 1}), 1, 0, 2);
  const Expr last = slice(transpose(corners, {0, 2, 1}), 1, 2, 4);
  return concat({(first + last) / 2.0F, last - first, scores}, 1);
}

}  // namespace

std::optional<bool> take_only_pictures(GraphModel& model) {
  Graph& graph = model.graph;
  std::vector<const ValueInfo*> others = graph.required_inputs();
  const auto fed = std::ranges::stable_partition(others, [](const ValueInfo* input) { return !is_about_size(*input); });
  if (others.size() - fed.size() != 1 || rank_of(*others[0]) != 4) return std::nullopt;

  const auto rank = [&](std::size_t output) { return graph.outputs.size() == 2 ? rank_of(graph.outputs[output]) : 0; };
  const auto columns = [&](std::size_t output) { return graph.outputs[output].type.shape.value().back().constant(); };
  const bool holds_nms = rank(0) == 2 && rank(1) == 1 && columns(0).value_or(6) == 6;
  const bool is_raw = rank(0) == 3 && rank(1) == 3 && columns(0) == 4;
  if (!holds_nms && !is_raw) {
    if (fed.empty()) return std::nullopt;
    fail(ErrorKind::model, "its outputs are neither rows of upright boxes with their counts, nor boxes and scores");
  }

  // Paddle2ONNX, whose operator sets are older, converts an NMS for one picture only.
  const bool is_one_picture =
      (holds_nms && model.opset() != kBuiltOpset) || std::ranges::any_of(others, [](const ValueInfo* input) {
        return rank_of(*input) > 0 && input->type.shape.value().front() == 1;
      });
  feed_sizes(graph, std::string(others[0]->name));
  if (is_one_picture) picture_input(graph).front() = 1;
  rebuild_outputs(model, "rows", [&](const Expr& /*input*/, Exprs& outputs) {
    outputs = {holds_nms ? final_rows(outputs[0], outputs[1], is_one_picture) : raw_head(outputs[0], outputs[1])};
  });
  return holds_nms;
}

}  // namespace tercel
