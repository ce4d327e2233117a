#pragma once

#include <fmt/format.h>

#include <functional>

#include "base/error.h"
#include "values/value.h"

namespace tercel {

/// Ties a key to the member that it sets. Each function below makes one for a kind of value, and takes the default
/// from the member, which may be a `std::optional`.
struct Field {
  std::function<void(const Value&)> read;
  std::string python_type;
  std::string usual;       ///< The default, as a user would type it. Empty if there is none.
  std::string range;       ///< Of a number, for the help. Empty if it has no upper end.
  bool is_switch = false;  ///< The key on its own means True.

  /// For an optional member: the default that the library takes in its place.
  Field or_else(const auto& value) && {
    usual = spelt(value);
    return std::move(*this);
  }

  static std::string spelt(bool value) { return value ? "True" : "False"; }
  static std::string spelt(const std::filesystem::path& value) { return value.string(); }
  static std::string spelt(const std::string& value) { return value; }
  static std::string spelt(const char* value) { return value; }
  static std::string spelt(std::floating_point auto value) { return fmt::format("{}", value); }
  static std::string spelt(std::signed_integral auto value) { return std::to_string(value); }
  template <class T>
  static std::string spelt(const std::optional<T>& value) {
    return value ? spelt(*value) : "";
  }
};

/// A value that `read` turns into the member's type.
template <class Member, class Reader>
Field custom(Member& member, Reader read, std::string python_type) {
  return {[&member, read](const Value& value) { member = std::invoke(read, value); }, std::move(python_type)};
}

inline Field as_switch(Field field) {
  field.is_switch = true;
  return field;
}

Field flag(auto& member) { return as_switch(custom(member, &Value::boolean, "bool").or_else(member)); }
Field text(auto& member) { return custom(member, &Value::text, "str").or_else(member); }
Field path(auto& member) { return custom(member, &Value::text, "PathLike").or_else(member); }

template <class T>
Field with_range(Field field, Range<T> range) {
  if (range.highest != Range<T>{}.highest) field.range = fmt::format("{} to {}", range.lowest, range.highest);
  return field;
}

Field number(auto& member, Range<int> range) {
  const auto read = [range](const Value& value) { return value.integer(range.lowest, range.highest); };
  return with_range(custom(member, read, "int").or_else(member), range);
}

template <std::floating_point T>
Field number(auto& member, Range<T> range) {
  const auto read = [range](const Value& value) { return static_cast<T>(value.number(range.lowest, range.highest)); };
  return with_range(custom(member, read, "float").or_else(member), range);
}

/// One side, or the height and the width.
Field size(auto& member, Range<int> range) {
  const auto read = [range](const Value& value) { return value.size(range.highest); };
  return with_range(custom(member, read, "int | Sequence[int]"), range);
}

Field integers(auto& member, Range<int> range) {
  const auto read = [range](const Value& value) { return value.integers(range.lowest, range.highest); };
  return custom(member, read, "int | Sequence[int]");
}

/// One of an enumeration's values, whose `names` are in its order and outlive the field.
template <class Enum>
Field choice(std::optional<Enum>& member, std::span<const std::string_view> names) {
  const auto read = [names](const Value& value) { return static_cast<Enum>(value.choice(names)); };
  return custom(member, read, fmt::format(R"(Literal["{}"])", fmt::join(names, R"(", ")")));
}

}  // namespace tercel
