// The operators that make a tensor from sizes or attributes.

#include <cmath>

#include "cpu/ops/operators.h"

namespace tercel::cpu {
namespace {

template <class T>
Tensor listed(const Operands& in, ElementType type, Shape shape, std::span<const T> values) {
  Tensor tensor = in.make(type, std::move(shape));
  require(tensor.count() == values.size(), "its value is missing");
  std::ranges::copy(values, tensor.elements<T>().begin());
  return tensor;
}

Tensors constant(const Operands& in) {
  require(in.node.attributes.size() == 1, "it needs one value");
  const Attribute& value = in.node.attributes.front();
  if (value.tensors.size() == 1) return {tensor_of(value.tensors.front())};
  const auto shape = [&](const auto& values) {
    return value.name.ends_with('s') ? Shape{std::ssize(values)} : Shape();
  };
  if (value.name.starts_with("value_float"))
    return {listed<float>(in, ElementType::float32, shape(value.reals), value.reals)};
  return {listed<Extent>(in, ElementType::int64, shape(value.integers), value.integers)};
}

const char* lacks_in_constant(const Node& node) {
  return std::ranges::count(node.attributes, "sparse_value", &Attribute::name) > 0 ? "a sparse value" : nullptr;
}

Tensors constant_of_shape(const Operands& in) {
  const bool has_value = !in.node.attributes.empty();
  const Tensor value = has_value ? constant(in).front() : in.zeros(ElementType::float32, {});
  require(value.count() == 1, "its value is not one number");
  const Tensor y = in.make(value.type(), in.integers(0));
  with_type(y.type(), [&]<class T>(T) { std::ranges::fill(y.elements<T>(), value.elements<T>().front()); });
  return {y};
}

Tensors range(const Operands& in) {
  constexpr double kLongest = 1e15;
  const double start = in.number(0, 0);
  const double limit = in.number(1, 0);
  const double step = in.number(2, 1);
  const double count = std::max(std::ceil((limit - start) / step), 0.0);
  require(count < kLongest, "its range has no end");
  const Tensor y = in.make(ElementType::float64, {static_cast<Extent>(count)});
  for (double i = 0; double& value : y.elements<double>()) value = start + i++ * step;
  return {in.cast(y, in[0].type())};
}

Tensors shape(const Operands& in) {
  const Shape& sizes = in[0].shape();
  const auto place = [&, rank = std::ssize(sizes)](const char* name, Extent fallback) {
    const Extent axis = in.node.integer(name, fallback);
    return std::clamp<Extent>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const Extent first = place("start", 0);
  const Extent count = std::max<Extent>(place("end", std::ssize(sizes)) - first, 0);
  return {listed(in, ElementType::int64, {count}, std::span(sizes).subspan(first, count))};
}

Tensors size(const Operands& in) {
  return {listed<Extent>(in, ElementType::int64, {}, std::array{count_of(in[0].shape())})};
}

constexpr Table<Operator> kSourceOperators{
    {.name = "Constant", .evaluate = constant, .lacks = lacks_in_constant},
    {"ConstantOfShape", constant_of_shape},
    {"Range", range},
    {"Shape", shape},
    {"Size", size},
};

}  // namespace

std::span<const Operator> source_operators() { return kSourceOperators; }

}  // namespace tercel::cpu
