#pragma once

#include <fmt/core.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "keys/arguments.h"

// What the tables of keys of all modes share.

namespace tercel {

template <class Settings>
struct Key {
  std::string_view name;
  std::string_view usual;  ///< The default, for the help. A switch has True or False.
  std::string_view help;
  void (*apply)(Settings& s, const Value& v);
};

/// Applies the keys that are given, in the table's order.
template <class Settings, std::size_t kCount>
Settings read_keys(const std::array<Key<Settings>, kCount>& keys, const Arguments& arguments, Settings settings = {}) {
  for (const Key<Settings>& key : keys) {
    const auto found = arguments.find(key.name);
    if (found == arguments.end() || found->second.is_none()) continue;
    concerning(key.name, ErrorKind::argument, [&] { key.apply(settings, found->second); });
  }
  return settings;
}

std::string describe_keys(const auto& keys) {
  std::string text;
  for (const auto& key : keys) text += fmt::format("  {:<20}{}\n", fmt::format("{}={}", key.name, key.usual), key.help);
  return text;
}

/// With a space before each.
std::string names_of(const auto& keys) {
  std::string names;
  for (const auto& key : keys) names.append(" ").append(key.name);
  return names;
}

/// 32, 16 or 8, from any of their spellings.
int read_bits(const Value& value);

inline float read_fraction(const Value& value) { return static_cast<float>(value.number(0, 1)); }

/// One warning for all of these keys that are given.
void warn_of_other_modes_keys(std::string_view mode, std::vector<std::string> idle, const Arguments& arguments);

}  // namespace tercel
