#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "tercel/size.h"

namespace tercel {

/// A tree of settings, whichever spelling it came in. Scalars stay text until a reader asks for a type, so a class
/// named `no` or `007` keeps its name. A reader that finds another type throws an Error of kind `argument`.
class Value {
 public:
  enum class Kind : std::uint8_t { none, scalar, list, map };

  /// None. `spelling` is how the file wrote that, for where it turns out to be a name.
  static Value none(std::string spelling = {}) { return {Kind::none, std::move(spelling)}; }
  static Value scalar(std::string text) { return {Kind::scalar, std::move(text)}; }
  static Value list() { return {Kind::list, {}}; }
  static Value map() { return {Kind::map, {}}; }

  void append(Value item) { items_.push_back(std::move(item)); }
  void append(std::string key, Value item);

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::none; }
  /// A list's items, or a map's values in the order of `keys()`.
  const std::vector<Value>& items() const { return items_; }
  const std::vector<std::string>& keys() const { return keys_; }
  /// The last value under this key. Null if there is none, if it is none, or if this is no map.
  const Value* find(std::string_view key) const;

  bool has_text() const { return kind_ == Kind::scalar || !text_.empty(); }
  const std::string& text() const;
  /// A scalar's text, or a list or map on one line, as `parse_yaml` reads it.
  std::string spelling() const;
  bool boolean() const;
  double number(double lowest, double highest) const;
  int integer(int lowest, int highest) const;
  /// From a list, one number, or text such as "0,2" or "[0, 2]".
  std::vector<int> integers(int lowest, int highest) const;
  /// The index of its text among `names`, whatever its case.
  std::size_t choice(std::span<const std::string_view> names) const;
  /// From one side, or from height and width in that order.
  Size size(int longest) const;

 private:
  Value(Kind kind, std::string text) : kind_(kind), text_(std::move(text)) {}

  [[noreturn]] void refuse(std::string_view expected) const;

  Kind kind_;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Value> items_;
};

// The three spellings. Each throws an Error of kind `argument` that says where the text is malformed.

/// Python's text form of dicts, lists, tuples, strings, numbers, True, False and None. Nothing is evaluated.
Value parse_literal(std::string_view text);
Value parse_json(std::string_view text);

/// In a map of YAML. PyYAML lets the last count.
enum class RepeatedKeys : std::uint8_t { last_counts, refused };

Value parse_yaml(std::string_view text);
Value parse_yaml_with(std::string_view text, RepeatedKeys repeated);

/// A YAML file whose top level is a map. Errors are of `kind`, and give the cause alone.
Value read_yaml_map(const fs::path& path, ErrorKind kind, RepeatedKeys repeated = RepeatedKeys::last_counts);

}  // namespace tercel
