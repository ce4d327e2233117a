#include "keys/job_keys.h"

#include <fmt/format.h>

#include "base/text.h"
#include "keys/roles.h"

namespace tercel {
namespace {

/// "0.40" as "0.4", "true" as "True", and a list as "0,2".
std::string spelling(const Value& value) {
  if (value.kind() == Value::Kind::map) return value.spelling();
  if (value.kind() != Value::Kind::scalar) {
    std::vector<std::string> items;
    for (const Value& item : value.items()) items.push_back(spelling(item));
    return fmt::format("{}", fmt::join(items, ","));
  }
  if (const auto number = parse_number<double>(value.text())) return fmt::format("{}", *number);
  const std::string word = lowercase(value.text());
  if (word == "true") return "True";
  return word == "false" ? "False" : value.text();
}

}  // namespace

JobKeys deciding_keys(const Arguments& arguments) {
  JobKeys keys;
  for (const auto& [key, value] : arguments) {
    if (value.is_none() || is_one_of(key, kFreeKeys)) continue;
    const bool is_text = value.kind() == Value::Kind::scalar && (is_one_of(key, kFileKeys) || key == "characters");
    keys[key] = is_text ? value.text() : spelling(value);
  }
  return keys;
}

}  // namespace tercel
