#include "cpu/ops/operands.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace tercel::cpu {
namespace {

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
    if (value >= static_cast<From>(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
  }
  return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): these are numbers.
}

}  // namespace

bool is_supported(ElementType type) {
  using enum ElementType;
  return std::ranges::count(std::array{float32, float64, int64, int32, int8, uint8, boolean}, type) > 0;
}

Extent count_of(const Shape& shape, std::size_t first, std::size_t end) {
  Extent count = 1;
  for (std::size_t axis = first; axis < std::min(end, shape.size()); ++axis)
    require(!__builtin_mul_overflow(count, shape[axis], &count), "a shape has too many elements");
  return count;
}

std::size_t checked_axis(Extent axis, std::size_t rank) {
  const auto axes = static_cast<Extent>(rank);
  require(axis >= -axes && axis < axes, "there is no axis {} among {}", axis, rank);
  return axis < 0 ? axis + axes : axis;
}

Tensor copy_of(const Tensor& tensor) { return Operands(Node(), 0, {}).copy(tensor); }

float real_of(const Node& node, std::string_view attribute, float fallback) {
  const auto found = std::ranges::find(node.attributes, attribute, &Attribute::name);
  return found == node.attributes.end() || found->reals.empty() ? fallback : found->reals.back();
}

const Tensor& Operands::operator[](std::size_t index) const {
  require(has(index), "its input {} is missing", index);
  return inputs_[index];
}

const Tensor& Operands::floats(std::size_t index, std::size_t least_rank) const {
  const Tensor& tensor = (*this)[index];
  require(tensor.type() == ElementType::float32 && tensor.rank() >= least_rank,
          "its input {} is not float32 with {} axes or more", index, least_rank);
  return tensor;
}

const float* Operands::floats_of_shape(std::size_t index, const Shape& shape) const {
  if (floats(index).shape() == shape) return inputs_[index].elements<const float>().data();
  fail(ErrorKind::model, "its input {} has the shape {}, where {} is needed", index, to_string(inputs_[index].shape()),
       to_string(shape));
}

const Tensor& Operands::like_first(std::size_t index) const {
  require((*this)[index].type() == (*this)[0].type(), "its inputs differ in type");
  return inputs_[index];
}

Index Operands::integers(std::size_t index) const {
  const Tensor wide = cast((*this)[index], ElementType::int64);
  const std::span values = wide.elements<const std::int64_t>();
  return {values.begin(), values.end()};
}

Index Operands::integers(std::size_t index, std::string_view attribute, Index fallback) const {
  return has(index) ? integers(index) : node.integers(attribute, std::move(fallback));
}

Extent Operands::integer(std::size_t index) const {
  require((*this)[index].count() == 1, "its input {} is not one number", index);
  return integers(index).front();
}

double Operands::number(std::size_t index, double fallback) const {
  if (!has(index)) return fallback;
  require(inputs_[index].count() == 1, "its input {} is not one number", index);
  return cast(inputs_[index], ElementType::float64).elements<double>().front();
}

std::size_t Operands::axis(Extent fallback) const {
  return checked_axis(node.integer("axis", fallback), (*this)[0].rank());
}

Tensor Operands::make(ElementType type, Shape shape) const {
  require(is_supported(type), "it cannot compute with {}", to_string(type));
  return arena_ != nullptr ? arena_->make(type, std::move(shape)) : Tensor(type, std::move(shape));
}

Tensor Operands::zeros(ElementType type, Shape shape) const {
  Tensor tensor = make(type, std::move(shape));
  std::memset(tensor.data(), 0, tensor.byte_size());
  return tensor;
}

Tensor Operands::copy(const Tensor& tensor) const {
  Tensor twin = make(tensor.type(), tensor.shape());
  std::memcpy(twin.data(), tensor.data(), tensor.byte_size());
  return twin;
}

Tensor Operands::cast(const Tensor& tensor, ElementType type) const {
  if (tensor.type() == type) return tensor;
  Tensor result = make(type, tensor.shape());
  with_type(tensor.type(), [&]<class From>(From) {
    const std::span from = tensor.elements<const From>();
    if (type == ElementType::boolean) {
      std::ranges::transform(from, result.elements<std::uint8_t>().begin(), [](From value) { return value != 0; });
    } else {
      with_type(type, [&]<class To>(To) {
        std::ranges::transform(from, result.elements<To>().begin(), [](From value) { return converted<To>(value); });
      });
    }
  });
  return result;
}

Tensor Operands::widened(const Tensor& tensor) const {
  const bool is_float = tensor.type() == ElementType::float32 || tensor.type() == ElementType::float64;
  return is_float ? tensor : cast(tensor, ElementType::int64);
}

}  // namespace tercel::cpu
