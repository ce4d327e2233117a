#include "base/error.h"
#include "passes/opsets/changes.h"

namespace tercel::opsets {

void refuse(std::string_view reason) { fail(ErrorKind::argument, "{}", reason); }

ElementType Conversion::known_element(std::size_t input) const {
  if (element(input) == ElementType::undefined) refuse(fmt::format("the type of '{}' is unknown", node.inputs[input]));
  return element(input);
}

const Dims& Conversion::shape(std::size_t input) const {
  const std::optional<Dims>& dims = scope.type(node.inputs.at(input)).shape;
  if (!dims) refuse(fmt::format("the rank of '{}' is unknown", node.inputs[input]));
  return *dims;
}

std::int64_t Conversion::from_front(std::int64_t axis) const {
  if (axis < -rank(0) || axis >= rank(0)) refuse(fmt::format("its input has no axis {}", axis));
  return axis < 0 ? axis + rank(0) : axis;
}

Index Conversion::integers(std::size_t input) const {
  const std::string& name = node.inputs.at(input);
  if (scope.type(name).shape == Dims{0}) return {};
  std::optional<Index> list = scope.integers(name);
  if (!list) refuse(fmt::format("its input '{}' is computed", name));
  return *std::move(list);
}

float Conversion::real(std::string_view attribute, float fallback) const {
  const Attribute* found = find_attribute(node, attribute);
  return found == nullptr || found->reals.empty() ? fallback : found->reals.back();
}

Expr Conversion::number(double value, ElementType type) const {
  const auto scalar = [&](ElementType stored, auto element) {
    return Expr(builder, builder.constant(Tensor(stored, {}, &element)));
  };
  if (type == ElementType::float64) return scalar(type, value);
  if (type == ElementType::int64) return scalar(type, static_cast<std::int64_t>(value));
  return converted(scalar(ElementType::float32, static_cast<float>(value)), ElementType::float32, type);
}

Expr converted(const Expr& x, ElementType from, ElementType to) { return from == to ? x : cast(x, to); }

ElementType working_type(ElementType type) { return type == ElementType::float64 ? type : ElementType::float32; }

Expr length_of(const Conversion& site, const Expr& x, std::int64_t axis) {
  return op("Gather", {op("Shape", {x}), site.number(static_cast<double>(axis), ElementType::int64)});
}

Expr places_along(const Conversion& site, const Expr& x, std::int64_t axis) {
  return op("Range",
            {site.number(0, ElementType::int64), length_of(site, x, axis), site.number(1, ElementType::int64)});
}

}  // namespace tercel::opsets
