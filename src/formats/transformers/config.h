#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/value.h"

namespace tercel {

/// A map in one of a Transformers model's JSON files. A key that is missing or null gives the fallback, which is the
/// library's default. One of another type is an Error of kind `model` that names the file and the key.
class Config {
 public:
  static Config read(const fs::path& file);

  const Value* find(std::string_view key) const { return map_.find(key); }
  /// Empty if it is not a map.
  Config operator[](std::string_view key) const;

  std::string text(std::string_view key, std::string_view fallback = "") const;
  bool flag(std::string_view key, bool fallback) const;
  /// At least 1.
  int count(std::string_view key, std::optional<int> fallback = std::nullopt) const;
  double number(std::string_view key, double lowest, double highest, double fallback) const;
  /// From one number or a list.
  std::vector<float> numbers(std::string_view key, std::vector<float> fallback) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  Config(std::string name, Value map) : name_(std::move(name)), map_(std::move(map)) {}

  template <class T>
  T get(std::string_view key, T fallback, auto convert) const;

  std::string name_;
  Value map_;
};

}  // namespace tercel
