#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "cpu/arena.h"
#include "cpu/extent.h"
#include "graph/graph.h"

namespace tercel::cpu {

using Tensors = std::vector<Tensor>;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> cause, Args&&... args) {
  if (!holds) fail(ErrorKind::model, cause, std::forward<Args>(args)...);
}

/// Whether the plain operators compute with it.
bool is_supported(ElementType type);

/// Calls `visit` with a zero of the type. A boolean is a byte.
template <class Visit>
decltype(auto) with_type(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::float32: return visit(float{});
    case ElementType::float64: return visit(double{});
    case ElementType::int64: return visit(std::int64_t{});
    case ElementType::int32: return visit(std::int32_t{});
    case ElementType::int8: return visit(std::int8_t{});
    case ElementType::uint8:
    case ElementType::boolean: return visit(std::uint8_t{});
    default: fail(ErrorKind::model, "it cannot compute with {}", to_string(type));
  }
}

/// As `with_type`, but every integer type counts as int64. Convert the tensors with `Operands::widened`.
template <class Visit>
decltype(auto) with_wide_type(ElementType type, Visit visit) {
  if (type == ElementType::float32) return visit(float{});
  if (type == ElementType::float64) return visit(double{});
  return visit(std::int64_t{});
}

/// Arithmetic on two numbers of one type, in which integers wrap around.
template <class Function>
constexpr auto kWrapping = []<class T>(T a, T b) {
  using Bits = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  return static_cast<T>(Function()(static_cast<Bits>(a), static_cast<Bits>(b)));
};
inline constexpr auto kPlus = kWrapping<std::plus<>>;
inline constexpr auto kTimes = kWrapping<std::multiplies<>>;

/// The product of the sizes from `first` up to `end`.
Extent count_of(const Shape& shape, std::size_t first = 0, std::size_t end = SIZE_MAX);

/// An axis that may count from the end. Throws if there is no such axis.
std::size_t checked_axis(Extent axis, std::size_t rank);

/// On the heap.
Tensor copy_of(const Tensor& tensor);

float real_of(const Node& node, std::string_view attribute, float fallback);

/// What one evaluation of an operator gets. Nothing in it is trusted: each accessor throws an Error for what is wrong.
class Operands {
 public:
  /// An input that is left out has no element type. Without an arena, results come from the heap.
  Operands(const Node& evaluated, std::int64_t version, std::span<const Tensor> inputs, Arena* arena = nullptr)
      : node(evaluated), opset(version), inputs_(inputs), arena_(arena) {}

  const Node& node;
  const std::int64_t opset;

  /// The same node with other inputs.
  Operands with(std::span<const Tensor> others) const { return {node, opset, others, arena_}; }

  std::size_t count() const { return inputs_.size(); }
  bool has(std::size_t index) const { return index < count() && inputs_[index].type() != ElementType::undefined; }
  const Tensor& operator[](std::size_t index) const;
  /// An input that must be float32, and have at least this many axes.
  const Tensor& floats(std::size_t index, std::size_t least_rank = 0) const;
  /// An input that must be float32, and have this shape.
  const float* floats_of_shape(std::size_t index, const Shape& shape) const;
  /// An input that must have the type of the first.
  const Tensor& like_first(std::size_t index) const;

  Index integers(std::size_t index) const;
  /// A list that is an input in later operator sets, and an attribute in earlier ones.
  Index integers(std::size_t index, std::string_view attribute, Index fallback = {}) const;
  /// An input with one element.
  Extent integer(std::size_t index) const;
  double number(std::size_t index, double fallback) const;
  float real(std::string_view attribute, float fallback) const { return real_of(node, attribute, fallback); }
  /// The attribute `axis`, for the first input.
  std::size_t axis(Extent fallback) const;

  Tensor make(ElementType type, Shape shape) const;
  Tensor zeros(ElementType type, Shape shape) const;
  Tensor copy(const Tensor& tensor) const;
  /// The tensor itself if it has that type. Floats are truncated, and saturate.
  Tensor cast(const Tensor& tensor, ElementType type) const;
  /// A tensor of floats as it is, and any other as int64.
  Tensor widened(const Tensor& tensor) const;

 private:
  std::span<const Tensor> inputs_;
  Arena* arena_;
};

}  // namespace tercel::cpu
