#include "graph/inference/fact.h"

namespace tercel {
namespace {

Dim either(const Dim& if_true, const Dim& if_false, const Dim& condition) {
  return is_equal(if_true, if_false) == Truth::yes ? if_true : select(condition, if_true, if_false);
}

}  // namespace

Type either(const Type& if_true, const Type& if_false, const Dim& condition) {
  if (if_true.kind != if_false.kind) return {};
  Type type{if_true.kind, if_true.element == ElementType::undefined ? if_false.element : if_true.element};
  if (if_true.inner && if_false.inner)
    type.inner = std::make_shared<Type>(either(*if_true.inner, *if_false.inner, condition));
  if (!if_true.shape || !if_false.shape || if_true.shape->size() != if_false.shape->size()) return type;
  type.shape.emplace();
  for (std::size_t axis = 0; axis < if_true.shape->size(); ++axis) {
    type.shape->push_back(either((*if_true.shape)[axis], (*if_false.shape)[axis], condition));
  }
  return type;
}

Fact either(const Fact& if_true, const Fact& if_false, const Dim& condition) {
  Fact fact{.type = either(if_true.type, if_false.type, condition),
            .length = either(if_true.length, if_false.length, condition)};
  if (if_true.values && if_false.values && if_true.type.shape == if_false.type.shape && !is_float(fact.type.element)) {
    fact.values.emplace();
    for (std::size_t i = 0; i < if_true.values->size(); ++i) {
      fact.values->emplace_back(either((*if_true.values)[i].integer(), (*if_false.values)[i].integer(), condition));
    }
  }
  return fact;
}

std::optional<Shape> small_shape(const std::optional<Dims>& shape) {
  if (!shape) return std::nullopt;
  Shape sizes;
  std::int64_t count = 1;
  for (const Dim& dim : *shape) {
    const std::int64_t size = dim.constant().value_or(-1);
    if (size < 0 || size > kMostValues || count * size > kMostValues) return std::nullopt;
    count *= size;
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace tercel
