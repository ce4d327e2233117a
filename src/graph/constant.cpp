#include "graph/constant.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <protozero/buffer_string.hpp>

#include "base/error.h"
#include "graph/onnx/fields.h"

namespace tercel {
namespace {

using onnx::Field;
using onnx::TensorField;

constexpr std::uint32_t kBytesTag =
    protozero::tag_and_type(TensorField::bytes, protozero::pbf_wire_type::length_delimited);

/// Where the raw elements lie in `raw.fields`: in one field as it was read, or in a header and the bytes after it.
struct BytesPlace {
  std::size_t index;
  std::size_t pieces;
  std::string_view bytes;
};

std::optional<BytesPlace> find_bytes(const Constant& constant) {
  const std::vector<std::string_view>& fields = constant.raw.fields;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i].starts_with(static_cast<char>(kBytesTag))) continue;
    const char* start = fields[i].begin() + 1;
    const std::uint64_t length = protozero::decode_varint(&start, fields[i].end());
    if (length > 0 && start == fields[i].end()) return BytesPlace{i, 2, fields.at(i + 1)};
    return BytesPlace{i, 1, {start, fields[i].end()}};
  }
  return std::nullopt;
}

/// `Stored` is the element in raw bytes, and `Listed` the one in the typed field `listed_in`.
template <class Out, class Stored, class Listed>
std::optional<std::vector<Out>> elements(const Constant& constant, std::uint32_t listed_in) {
  static_assert(std::endian::native == std::endian::little);
  std::vector<Out> values;
  if (const std::optional<std::string_view> bytes = raw_bytes(constant)) {
    std::vector<Stored> stored(bytes->size() / sizeof(Stored));
    std::ranges::copy(bytes->substr(0, stored.size() * sizeof(Stored)), reinterpret_cast<char*>(stored.data()));
    values.assign(stored.begin(), stored.end());
  } else {
    std::vector<Listed> listed;
    try {
      for (const std::string_view encoded : constant.raw.fields) {
        if (const Field field = Field::first_of(encoded); field.number() == listed_in) field.append_to(listed);
      }
    } catch (const protozero::exception&) {
      fail(ErrorKind::model, "the elements of the constant '{}' are damaged", constant.name);
    }
    values.assign(listed.begin(), listed.end());
  }
  if (element_count(constant) == std::ssize(values)) return values;
  if (values.empty()) return std::nullopt;
  fail(ErrorKind::model, "the constant '{}' has the shape {}, but {} elements", constant.name,
       to_string(constant.shape), values.size());
}

template <class Stored>
std::optional<std::vector<std::int64_t>> integers(const Constant& constant, std::uint32_t listed_in) {
  return elements<std::int64_t, Stored, std::int64_t>(constant, listed_in);
}

}  // namespace

Constant make_constant(std::string name, const Tensor& tensor) {
  const auto copy = std::make_shared<std::string>(static_cast<const char*>(tensor.data()), tensor.byte_size());
  return with_bytes({std::move(name), tensor.type(), tensor.shape()}, *copy, copy);
}

Dim element_count(const Constant& constant) { return product(Dims(constant.shape.begin(), constant.shape.end())); }

std::optional<std::string_view> raw_bytes(const Constant& constant) {
  const std::optional<BytesPlace> place = find_bytes(constant);
  return place ? std::optional(place->bytes) : std::nullopt;
}

Constant with_bytes(Constant constant, std::string_view bytes, std::shared_ptr<const void> owner) {
  struct Owners {
    std::string header;
    std::shared_ptr<const void> of_bytes;
    std::shared_ptr<const void> of_the_rest;
  };
  Constant result = without_bytes(std::move(constant));
  const auto owners =
      std::make_shared<Owners>(Owners{{static_cast<char>(kBytesTag)}, std::move(owner), result.raw.owner});
  protozero::add_varint_to_buffer(&owners->header, bytes.size());
  result.raw.fields.emplace_back(owners->header);
  if (!bytes.empty()) result.raw.fields.push_back(bytes);
  result.raw.owner = owners;
  result.external.clear();
  return result;
}

Constant without_bytes(Constant constant) {
  if (const std::optional<BytesPlace> place = find_bytes(constant)) {
    const auto first = constant.raw.fields.begin() + static_cast<std::ptrdiff_t>(place->index);
    constant.raw.fields.erase(first, first + static_cast<std::ptrdiff_t>(place->pieces));
  }
  return constant;
}

std::optional<std::vector<std::int64_t>> integer_elements(const Constant& constant) {
  switch (constant.element) {
    case ElementType::int64: return integers<std::int64_t>(constant, TensorField::int64s);
    case ElementType::int32: return integers<std::int32_t>(constant, TensorField::int32s);
    case ElementType::int16: return integers<std::int16_t>(constant, TensorField::int32s);
    case ElementType::int8: return integers<std::int8_t>(constant, TensorField::int32s);
    case ElementType::uint32: return integers<std::uint32_t>(constant, TensorField::uint64s);
    case ElementType::uint16: return integers<std::uint16_t>(constant, TensorField::int32s);
    case ElementType::uint8:
    case ElementType::boolean: return integers<std::uint8_t>(constant, TensorField::int32s);
    default: return std::nullopt;
  }
}

std::optional<std::vector<double>> real_elements(const Constant& constant) {
  if (constant.element == ElementType::float32) return elements<double, float, float>(constant, TensorField::floats);
  if (constant.element == ElementType::float64) return elements<double, double, double>(constant, TensorField::doubles);
  return std::nullopt;
}

}  // namespace tercel
