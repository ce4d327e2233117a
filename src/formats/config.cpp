#include "formats/config.h"

#include "base/error.h"
#include "base/limits.h"

namespace tercel {

Config Config::read(const fs::path& file) {
  const std::string name = file.filename().string();
  if (!fs::exists(file)) fail(ErrorKind::model, "its {} is missing", name);
  try {
    if (file.extension() != ".json") return {name, read_yaml_map(file, ErrorKind::model)};
    return {name, parse_json(read_text(file, ErrorKind::model))};
  } catch (const Error& error) {
    fail(kind_in_model(error), "{}: {}", name, error.what());
  }
}

void Config::refuse(std::string_view cause) const { fail(ErrorKind::model, "{}: {}", name_, cause); }

template <class T>
T Config::get(std::string_view key, T fallback, auto convert) const {
  try {
    if (find(key) == nullptr) return fallback;
    return convert(*find(key));
  } catch (const Error& error) {
    refuse(fmt::format("{}: {}", key, error.what()));
  }
}

Config Config::operator[](std::string_view key) const {
  return {fmt::format("{}: {}", name_, key), find(key) == nullptr ? Value::map() : *find(key)};
}

std::string Config::text(std::string_view key, std::string_view fallback) const {
  return get(key, std::string(fallback), [](const Value& value) { return value.text(); });
}

bool Config::flag(std::string_view key, bool fallback) const {
  return get(key, fallback, [](const Value& value) { return value.boolean(); });
}

int Config::count(std::string_view key, std::optional<int> fallback) const {
  if (!fallback && find(key) == nullptr) refuse(fmt::format("{} is missing", key));
  return get(key, fallback.value_or(0), [](const Value& value) { return value.integer(1, limits::kInputSide); });
}

double Config::number(std::string_view key, double lowest, double highest, double fallback) const {
  return get(key, fallback, [&](const Value& value) { return value.number(lowest, highest); });
}

std::optional<std::pair<int, int>> Config::pair(std::string_view key) const {
  return get(key, std::optional<std::pair<int, int>>(), [](const Value& value) {
    const Size size = value.size(limits::kInputSide);
    return std::pair(size.height, size.width);
  });
}

std::vector<std::string> Config::texts(std::string_view key) const {
  return get(key, std::vector<std::string>(), [](const Value& value) {
    if (value.kind() != Value::Kind::list) fail(ErrorKind::argument, "expected a list");
    std::vector<std::string> texts;
    for (const Value& item : value.items()) texts.push_back(item.text());
    return texts;
  });
}

std::vector<float> Config::numbers(std::string_view key, std::vector<float> fallback) const {
  return get(key, std::move(fallback), [](const Value& value) {
    constexpr double kLargest = 1e9;
    std::vector<float> numbers;
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      numbers.push_back(static_cast<float>(item.number(-kLargest, kLargest)));
    }
    return numbers;
  });
}

std::vector<int> Config::integers(std::string_view key, std::vector<int> fallback) const {
  return get(key, std::move(fallback),
             [](const Value& value) { return value.integers(-limits::kInputSide, limits::kInputSide); });
}

}  // namespace tercel
