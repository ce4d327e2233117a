#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "values/value.h"

namespace tercel {

/// A map in a settings file that comes with a model. A key that is missing or null gives the fallback, which is the
/// default of the model's library. One of another type is an Error of kind `model` that names the file and the key.
class Config {
 public:
  Config(std::string name, Value map) : name_(std::move(name)), map_(std::move(map)) {}
  /// JSON, or YAML if its name says so.
  static Config read(const fs::path& file);

  const std::string& name() const { return name_; }
  const Value* find(std::string_view key) const { return map_.find(key); }
  /// Empty if it is not a map.
  Config operator[](std::string_view key) const;

  std::string text(std::string_view key, std::string_view fallback = "") const;
  bool flag(std::string_view key, bool fallback) const;
  /// At least 1.
  int count(std::string_view key, std::optional<int> fallback = std::nullopt) const;
  double number(std::string_view key, double lowest, double highest, double fallback) const;
  /// From one count or two, in the file's order.
  std::optional<std::pair<int, int>> pair(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;
  /// From one number or a list.
  std::vector<float> numbers(std::string_view key, std::vector<float> fallback) const;
  /// The same for whole numbers, which may be 0 or negative.
  std::vector<int> integers(std::string_view key, std::vector<int> fallback) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  template <class T>
  T get(std::string_view key, T fallback, auto convert) const;

  std::string name_;
  Value map_;
};

}  // namespace tercel
