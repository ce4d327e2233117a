#include "keys/readers.h"

#include "base/text.h"
#include "spec/ranges.h"

namespace tercel {
namespace {

std::vector<Value> items_of(const Value& value) {
  if (value.kind() == Value::Kind::list) return value.items();
  const std::string_view text = trim(value.text());
  if (text.starts_with('[')) return items_of(parse_yaml(text));
  if (text.starts_with('(') && text.ends_with(')'))
    return items_of(parse_yaml(fmt::format("[{}]", text.substr(1, text.size() - 2))));
  std::vector<Value> items;
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty()) items.push_back(Value::scalar(std::string(trim(item))));
  }
  if (items.empty()) fail(ErrorKind::argument, "it names no class");
  return items;
}

float read_fraction(const Value& value) {
  return static_cast<float>(value.number(ranges::kFraction.lowest, ranges::kFraction.highest));
}

}  // namespace

void read_classes(const Value& value, std::optional<std::vector<int>>& labels, std::vector<std::string>& names) {
  labels.emplace();
  for (const Value& item : items_of(value)) {
    if (item.text().find_first_not_of("-.0123456789") == std::string::npos) {
      labels->push_back(item.integer(ranges::kLabel.lowest, ranges::kLabel.highest));
    } else {
      names.push_back(item.text());
    }
  }
}

void read_conf(const Value& value, PredictOptions& options) {
  const bool spells_map = value.kind() == Value::Kind::scalar && trim(value.text()).starts_with('{');
  const Value map = spells_map ? parse_yaml_with(value.text(), RepeatedKeys::refused) : value;
  if (map.kind() != Value::Kind::map) options.conf = read_fraction(value);
  for (std::size_t i = 0; const std::string& name : map.keys()) {
    const float conf = concerning(name, ErrorKind::argument, [&] { return read_fraction(map.items()[i++]); });
    if (name == "*") {
      options.conf = conf;
    } else {
      options.class_conf.emplace_back(name, conf);
    }
  }
}

Blur read_blur(const Value& value) {
  if (lowercase(value.text()) == "box") return Blur::by_box;
  return lowercase(value.text()) == "mask" || value.boolean() ? Blur::by_shape : Blur::none;
}

}  // namespace tercel
