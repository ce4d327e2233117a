#include "graph/expr.h"
#include "base/error.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace tercel {
namespace {

std::vector<Attribute> along(std::int64_t axis) { return {integer_attribute("axis", axis)}; }

std::vector<Attribute> resize_attributes(const std::string& mode, bool align_corners) {
  const bool nearest = mode == "nearest";
  const std::string centers = align_corners ? "align_corners" : "half_pixel";
  return {string_attribute("mode", mode), string_attribute("nearest_mode", "floor"),
          string_attribute("coordinate_transformation_mode", nearest ? "asymmetric" : centers)};
}

Expr integer_scalar(const Expr& beside, std::int64_t value) {
  return beside.constant(Tensor(ElementType::int64, {}, &value));
}

}  // namespace

std::string Operand::name_in(GraphBuilder& builder) const {
  if (const float* real = std::get_if<float>(&value_)) return builder.constant(Tensor::of({}, {real, 1}));
  if (integers() != nullptr) return builder.integers(*integers());
  return expr() != nullptr ? expr()->name() : "";
}

Exprs op_with_outputs(std::size_t count, std::string type, const Operands& inputs, std::vector<Attribute> attributes) {
  const auto in_graph = std::ranges::find_if(inputs, [](const Operand& input) { return input.expr() != nullptr; });
  if (in_graph == inputs.end()) fail(ErrorKind::internal, "a node needs an input that is in a graph");
  GraphBuilder& builder = in_graph->expr()->builder();

  Node node{std::move(type), {}, std::vector<std::string>(count), std::move(attributes)};
  for (const Operand& input : inputs) node.inputs.push_back(input.name_in(builder));
  Exprs outputs;
  for (std::string& name : builder.add(std::move(node))) outputs.emplace_back(builder, std::move(name));
  return outputs;
}

Expr op(std::string type, const Operands& inputs, std::vector<Attribute> attributes) {
  return op_with_outputs(1, std::move(type), inputs, std::move(attributes)).front();
}

Expr softmax(const Expr& x, std::int64_t axis) { return op("Softmax", {x}, along(axis)); }

Expr cast(const Expr& x, ElementType type) {
  return op("Cast", {x}, {integer_attribute("to", static_cast<std::int64_t>(type))});
}

Expr size_of(const Expr& x, std::int64_t axis) { return op("Gather", {op("Shape", {x}), axis}); }

Operand list_of(const Operands& sizes) {
  Index numbers;
  for (const Operand& size : sizes) {
    if (size.integers() == nullptr) return sizes.size() == 1 ? size : op("Concat", sizes, along(0));
    numbers.insert(numbers.end(), size.integers()->begin(), size.integers()->end());
  }
  return numbers;
}

Expr count_up(const Expr& count) {
  return op("Range", {integer_scalar(count, 0), op("Squeeze", {count, 0}), integer_scalar(count, 1)});
}

Expr reshape(const Expr& x, const Operands& sizes) { return op("Reshape", {x, list_of(sizes)}); }

Expr expand(const Operand& x, const Operands& sizes) { return op("Expand", {x, list_of(sizes)}); }

Expr transpose(const Expr& x, Index order) {
  return op("Transpose", {x}, {integers_attribute("perm", std::move(order))});
}

Expr concat(const Exprs& parts, std::int64_t axis) {
  return parts.size() == 1 ? parts.front() : op("Concat", {parts.begin(), parts.end()}, along(axis));
}

Exprs split_evenly(const Expr& x, std::int64_t axis, std::size_t parts) {
  return op_with_outputs(parts, "Split", {x}, along(axis));
}

Exprs split_into(const Expr& x, std::int64_t axis, const Index& sizes) {
  return op_with_outputs(sizes.size(), "Split", {x, sizes}, along(axis));
}

Expr slice(const Expr& x, std::int64_t axis, const Operand& start, const Operand& end) {
  return op("Slice", {x, start, end, axis});
}

Expr max_along(const Expr& x, std::int64_t axis) { return op("ReduceMax", {x}, {integers_attribute("axes", {axis})}); }

Expr argmax_along(const Expr& x, std::int64_t axis) { return op("ArgMax", {x}, along(axis)); }

Ranked top(const Expr& x, const Operand& count) {
  const Exprs outputs = op_with_outputs(2, "TopK", {x, count});
  return {outputs[0], outputs[1]};
}

Expr take_rows(const Expr& x, const Expr& indices) {
  const Expr repeated = expand(unsqueeze(indices, 2), {1, 1, size_of(x, 2)});
  return op("GatherElements", {x, repeated}, along(1));
}

Grid grid_of(const Expr& height, const Expr& width) {
  const auto spread = [&](const Expr& line) { return reshape(expand(line, {height, width}), {-1}); };
  return {spread(to_float(count_up(width))), spread(unsqueeze(to_float(count_up(height)), 1))};
}

Expr resize_by(const Expr& x, float rows, float columns, const std::string& mode, bool align_corners) {
  const Expr scales = x.constant(Tensor::of({4}, std::array{1.0F, 1.0F, rows, columns}));
  return op("Resize", {x, {}, scales}, resize_attributes(mode, align_corners));
}

Expr resize_to(const Expr& x, const Operand& height, const Operand& width, const std::string& mode,
               bool align_corners) {
  const Operand sizes = list_of({slice(op("Shape", {x}), 0, 0, 2), height, width});
  return op("Resize", {x, {}, {}, sizes}, resize_attributes(mode, align_corners));
}

}  // namespace tercel
