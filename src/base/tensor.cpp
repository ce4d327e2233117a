#include "base/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"

namespace tercel {
namespace {

struct TypeFacts {
  std::string_view name;
  std::size_t size;
};

// In the order of ElementType.
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"undefined", 0},      {"float32", 4},  {"uint8", 1},        {"int8", 1},           {"uint16", 2},
    {"int16", 2},          {"int32", 4},    {"int64", 8},        {"string", 0},         {"bool", 1},
    {"float16", 2},        {"float64", 8},  {"uint32", 4},       {"uint64", 8},         {"complex64", 8},
    {"complex128", 16},    {"bfloat16", 2}, {"float8e4m3fn", 1}, {"float8e4m3fnuz", 1}, {"float8e5m2", 1},
    {"float8e5m2fnuz", 1}, {"uint4", 0},    {"int4", 0},         {"float4e2m1", 0},     {"float8e8m0", 1},
    {"uint2", 0},          {"int2", 0},     {"float6e2m3", 0},   {"float6e3m2", 0},
});

constexpr std::uint32_t kExponentBiasGap = (127U - 15U) << 23U;  // Between float32 and float16.

const TypeFacts& facts(ElementType type) {
  const auto index = static_cast<std::size_t>(type);
  return kTypes[index < kTypes.size() ? index : 0];
}

template <class T, class Convert = std::identity>
Tensor converted(const Tensor& source, Convert convert = {}) {
  Tensor target(ElementType::float32, source.shape());
  std::ranges::transform(source.elements<const T>(), target.elements<float>().begin(),
                         [&](T value) { return static_cast<float>(convert(value)); });
  return target;
}

}  // namespace

std::string_view to_string(ElementType type) { return facts(type).name; }

std::optional<ElementType> find_element_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeFacts::name);
  return found == kTypes.end() ? std::nullopt : std::optional(static_cast<ElementType>(found - kTypes.begin()));
}

std::size_t element_size(ElementType type) { return facts(type).size; }

std::uint16_t to_float16(float value) {
  const std::uint32_t sign = (std::bit_cast<std::uint32_t>(value) >> 16U) & 0x8000U;
  const float size = std::abs(value);
  if (std::isnan(size)) return sign | 0x7E00U;
  if (size >= 65520.0F) return sign | 0x7C00U;
  if (size < 0x1p-14F) return sign | static_cast<std::uint32_t>(std::nearbyint(size * 0x1p24F));
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(size) - kExponentBiasGap;
  return sign | ((bits + 0xFFFU + ((bits >> 13U) & 1U)) >> 13U);
}

float from_float16(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t rest = (bits & 0x7FFFU) << 13U;
  const bool finite = (bits & 0x7C00U) != 0x7C00U;
  const bool subnormal = (bits & 0x7C00U) == 0;
  const float size = subnormal ? static_cast<float>(bits & 0x3FFU) * 0x1p-24F
                               : std::bit_cast<float>(finite ? rest + kExponentBiasGap : rest | 0x7F800000U);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | sign);
}

std::string to_string(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const std::int64_t size : shape) sizes.push_back(size == kDynamic ? "?" : std::to_string(size));
  return fmt::format("[{}]", fmt::join(sizes, ", "));
}

std::size_t Tensor::byte_size(ElementType type, const Shape& shape) {
  std::size_t bytes = element_size(type);
  for (const std::int64_t size : shape) {
    if (size < 0) fail(ErrorKind::model, "a tensor cannot have the shape {}", to_string(shape));
    if (size > 0 && bytes > limits::kTensorBytes.value() / static_cast<std::size_t>(size))
      limits::kTensorBytes.refuse(fmt::format("a tensor of shape {}", to_string(shape)));
    bytes *= static_cast<std::size_t>(size);
  }
  return bytes;
}

Tensor::Tensor(ElementType type, Shape shape) : Tensor(type, std::move(shape), nullptr) {
  owner_ = allocate_aligned(byte_size(type_, shape_));
  data_ = owner_.get();
}

Tensor::Tensor(ElementType type, Shape shape, void* data, std::shared_ptr<void> owner)
    : type_(type),
      shape_(std::move(shape)),
      count_(std::accumulate(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies())),
      owner_(std::move(owner)),
      data_(data) {}

Tensor Tensor::operator[](std::int64_t index) const {
  if (shape_.empty() || index < 0 || index >= shape_[0]) {
    fail(ErrorKind::model, "a tensor of shape {} has no item {}", to_string(shape_), index);
  }
  const std::size_t item_bytes = byte_size() / static_cast<std::size_t>(shape_[0]);
  return {type_, Shape(shape_.begin() + 1, shape_.end()), static_cast<std::uint8_t*>(data_) + index * item_bytes,
          owner_};
}

Tensor Tensor::of(Shape shape, std::span<const float> elements) {
  const Tensor list(ElementType::float32, {std::ssize(elements)});
  std::ranges::copy(elements, list.elements<float>().begin());
  return list.reshaped(std::move(shape));
}

Tensor Tensor::reshaped(Shape shape) const {
  if (byte_size(type_, shape) != byte_size()) {
    fail(ErrorKind::model, "a tensor has the shape {}, where {} is needed", to_string(shape_), to_string(shape));
  }
  return {type_, std::move(shape), data_, owner_};
}

Tensor Tensor::to_float32() const {
  switch (type_) {
    case ElementType::float32: return *this;
    case ElementType::float16: return converted<std::uint16_t>(*this, [](auto bits) { return from_float16(bits); });
    case ElementType::bfloat16:
      return converted<std::uint16_t>(*this, [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
    case ElementType::uint8: return converted<std::uint8_t>(*this);
    case ElementType::float64: return converted<double>(*this);
    case ElementType::int32: return converted<std::int32_t>(*this);
    case ElementType::int64: return converted<std::int64_t>(*this);
    default: fail(ErrorKind::model, "a tensor of {} cannot be read as numbers", to_string(type_));
  }
}

}  // namespace tercel
