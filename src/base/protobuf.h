#pragma once

#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

// Reads protobuf messages where they lie, by field number. Damage is a protozero::exception.

namespace tercel::protobuf {

/// One field of a message. Reading it as the wrong type throws a protozero::exception.
class Field {
 public:
  explicit Field(protozero::pbf_reader at) : at_(at) {}

  std::uint32_t number() const { return at_.tag(); }
  std::int64_t integer() const { return as(protozero::pbf_wire_type::varint).get_int64(); }
  std::string_view bytes() const {
    const protozero::data_view view = as(protozero::pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  /// Appends to a repeated field, which a writer may or may not have packed.
  template <class T>
  void append_to(std::vector<T>& values) const {
    using enum protozero::pbf_wire_type;
    protozero::pbf_reader field = at_;
    const auto append = [&](auto packed) {
      for (const T value : packed) values.push_back(value);
    };
    if constexpr (std::is_same_v<T, float>) {
      field.wire_type() == length_delimited ? append(field.get_packed_float())
                                            : values.push_back(as(fixed32).get_float());
    } else if constexpr (std::is_same_v<T, double>) {
      field.wire_type() == length_delimited ? append(field.get_packed_double())
                                            : values.push_back(as(fixed64).get_double());
    } else {
      field.wire_type() == length_delimited ? append(field.get_packed_int64()) : values.push_back(integer());
    }
  }

  /// The field that these bytes start with.
  static Field first_of(std::string_view encoded) {
    protozero::pbf_reader reader(encoded.data(), encoded.size());
    reader.next();
    return Field(reader);
  }

 private:
  protozero::pbf_reader as(protozero::pbf_wire_type type) const {
    if (at_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    return at_;
  }

  protozero::pbf_reader at_;
};

void for_each_field(std::string_view message, auto visit) {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(); reader.skip()) visit(Field(reader));
}

/// Looks fields up in any order. Each call passes over the message, but not into those that it holds. A field that is
/// absent reads as zero or empty, as in protobuf.
class Message {
 public:
  explicit Message(std::string_view encoded = {}) : encoded_(encoded) {}

  std::string_view encoded() const { return encoded_; }

  std::optional<Field> find(std::uint32_t number) const {
    std::optional<Field> last;
    for_each(number, [&](const Field& field) { last = field; });
    return last;
  }

  bool has(std::uint32_t number) const { return find(number).has_value(); }

  std::int64_t integer(std::uint32_t number) const {
    const std::optional<Field> field = find(number);
    return field ? field->integer() : 0;
  }

  std::string_view text(std::uint32_t number) const {
    const std::optional<Field> field = find(number);
    return field ? field->bytes() : "";
  }

  Message operator[](std::uint32_t number) const { return Message(text(number)); }

  std::vector<Message> all(std::uint32_t number) const {
    std::vector<Message> messages;
    for_each(number, [&](const Field& field) { messages.emplace_back(field.bytes()); });
    return messages;
  }

  template <class T>
  std::vector<T> numbers(std::uint32_t number) const {
    std::vector<T> values;
    for_each(number, [&](const Field& field) { field.append_to(values); });
    return values;
  }

  /// The value under a key in a map from strings to messages.
  std::optional<Message> lookup(std::uint32_t number, std::string_view key) const {
    for (const Message& entry : all(number)) {
      if (entry.text(kKey) == key) return entry[kValue];
    }
    return std::nullopt;
  }

  // The fields of a map's entry.
  static constexpr std::uint32_t kKey = 1;
  static constexpr std::uint32_t kValue = 2;

 private:
  void for_each(std::uint32_t number, auto visit) const {
    for_each_field(encoded_, [&](const Field& field) {
      if (field.number() == number) visit(field);
    });
  }

  std::string_view encoded_;
};

/// For telling formats apart: whether a field that passes the test comes before the end, or before any damage.
bool has_field(std::string_view message, auto test) {
  bool found = false;
  try {
    for_each_field(message, [&](const Field& field) { found = found || test(field); });
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): the format's reader reports it.
  }
  return found;
}

}  // namespace tercel::protobuf
