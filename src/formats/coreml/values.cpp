#include "formats/coreml/values.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/bits.h"
#include "formats/coreml/schema.h"
#include "graph/rearrange.h"

namespace tercel::coreml {
namespace {

using protobuf::Message;

struct StoredType {
  std::int64_t code;
  ElementType element;
  unsigned bits;
  bool is_signed;
};

constexpr auto kStoredTypes = [] {
  using enum ElementType;
  return std::to_array<StoredType>({{1, boolean, 8, false},
                                    {2, string, 8, false},
                                    {10, float32, 16, true},
                                    {11, float32, 32, true},
                                    {21, int64, 8, true},
                                    {22, int64, 16, true},
                                    {23, int64, 32, true},
                                    {24, int64, 64, true},
                                    {25, int64, 4, true},
                                    {31, int64, 8, false},
                                    {32, int64, 16, false},
                                    {33, int64, 32, false},
                                    {35, int64, 4, false},
                                    {36, int64, 2, false},
                                    {37, int64, 1, false},
                                    {38, int64, 6, false},
                                    {39, int64, 3, false}});
}();

const StoredType& stored_type(Message type) {
  const std::int64_t code = type[TypeField::tensor].integer(TensorTypeField::element);
  const auto* found = std::ranges::find(kStoredTypes, code, &StoredType::code);
  if (found == kStoredTypes.end())
    fail(ErrorKind::model, "it has elements of type {}, which Tercel does not read", code);
  return *found;
}

std::int64_t integer_at(std::string_view bytes, std::size_t index, const StoredType& type) {
  if (type.bits == 64) return element_at<std::int64_t>(bytes, index);
  const auto value = [&]() -> std::int64_t {
    if (type.bits == 32) return element_at<std::uint32_t>(bytes, index);
    if (type.bits == 16) return element_at<std::uint16_t>(bytes, index);
    return bits_at(bytes, index, type.bits, BitOrder::lowest_first);
  }();
  const std::int64_t range = std::int64_t{1} << type.bits;
  return type.is_signed && value >= range / 2 ? value - range : value;
}

/// `stored` bounds what is allocated by what the file holds.
Tensor generate(const Variable& type, std::size_t stored, auto element) {
  if (std::ranges::count(type.shape, kDynamic) > 0 || Tensor::byte_size(ElementType::uint8, type.shape) > stored)
    refuse_damaged();
  const Tensor tensor(type.element, type.shape);
  const auto fill = [&]<class T>(std::span<T> elements) {
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = static_cast<T>(element(i));
  };
  if (type.element == ElementType::float32) fill(tensor.elements<float>());
  if (type.element == ElementType::int64) fill(tensor.elements<std::int64_t>());
  if (type.element == ElementType::boolean) fill(tensor.elements<bool>());
  return tensor;
}

Tensor from_bytes(const Variable& variable, std::string_view bytes, const StoredType& type) {
  const std::size_t stored = bytes.size() * 8 / type.bits;
  if (type.element != ElementType::float32)
    return generate(variable, stored, [&](std::size_t i) { return integer_at(bytes, i, type); });
  return generate(variable, stored, [&](std::size_t i) {
    return type.bits == 16 ? from_float16(element_at<std::uint16_t>(bytes, i)) : element_at<float>(bytes, i);
  });
}

template <class T>
Tensor from_list(const Variable& variable, Message list) {
  const std::vector<T> numbers = list.numbers<T>(kContent);
  return generate(variable, numbers.size(), [&](std::size_t i) { return numbers[i]; });
}

/// The offset is that of a header: a mark and a type of 4 bytes each, then the size and the offset of the elements.
std::string_view blob_at(std::string_view weights, std::uint64_t offset) {
  constexpr std::uint32_t kMark = 0xdeadbeef;
  const std::string_view header = weights.substr(std::min(offset, weights.size()));
  if (header.size() >= 3 * sizeof(std::uint64_t) && element_at<std::uint32_t>(header, 0) == kMark) {
    const auto size = element_at<std::uint64_t>(header, 1);
    const auto start = element_at<std::uint64_t>(header, 2);
    if (start <= weights.size() && size <= weights.size() - start) return weights.substr(start, size);
  }
  fail(ErrorKind::model, "weights/weight.bin is missing, cut short or from another model. Copy the whole package");
}

}  // namespace

Variable read_type(Message type) {
  Variable variable{stored_type(type).element};
  for (const Message& dimension : type[TypeField::tensor].all(TensorTypeField::dimensions)) {
    const std::int64_t size = dimension[DimensionField::constant].integer(kContent);
    if (size < 0) refuse_damaged();
    variable.shape.push_back(dimension.has(DimensionField::constant) ? size : kDynamic);
  }
  return variable;
}

Variable read_value(Message value, std::string_view weights) {
  Variable variable = read_type(value[ValueField::type]);
  const StoredType& type = stored_type(value[ValueField::type]);
  const Message tensor = value[ValueField::immediate][ImmediateField::tensor];
  if (variable.element == ElementType::string) {
    variable.text = tensor[TensorField::strings].text(kContent);
  } else if (value.has(ValueField::blob)) {
    const auto offset = static_cast<std::uint64_t>(value[ValueField::blob].integer(BlobField::offset));
    variable.fixed = from_bytes(variable, blob_at(weights, offset), type);
  } else if (tensor.has(TensorField::bytes)) {
    variable.fixed = from_bytes(variable, tensor[TensorField::bytes].text(kContent), type);
  } else if (variable.element == ElementType::float32) {
    variable.fixed = from_list<float>(variable, tensor[TensorField::floats]);
  } else {
    std::uint32_t list = TensorField::longs;
    if (tensor.has(TensorField::bools)) list = TensorField::bools;
    if (tensor.has(TensorField::ints)) list = TensorField::ints;
    variable.fixed = from_list<std::int64_t>(variable, tensor[list]);
  }
  return variable;
}

}  // namespace tercel::coreml
