#include "zones/read.h"

#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "zones/outline.h"

namespace tercel {
namespace {

/// Row by row.
constexpr auto kAnchorNames = std::to_array<std::string_view>(
    {"top_left", "top", "top_right", "left", "center", "right", "bottom_left", "bottom", "bottom_right"});

/// YAML has no tuples, and so cuts "(1, 2)" at its comma. This joins it again, and spells lists the same way.
std::string with_parentheses(const Value& value) {
  if (value.kind() != Value::Kind::list) return value.spelling();
  std::vector<std::string> items;
  for (const Value& item : value.items()) items.push_back(with_parentheses(item));
  return fmt::format("({})", fmt::join(items, ", "));
}

ZonePoint read_point(std::string_view text) {
  const auto refuse = [&] {
    fail(ErrorKind::argument, "({}) is not a point, such as (400, 0) or (50%, 100%)", text.substr(0, 60));
  };
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 2) refuse();
  const auto read = [&](std::string_view part, bool& is_percent) {
    part = trim(part);
    is_percent = part.ends_with('%');
    const std::optional<double> number = parse_number<double>(trim(part.substr(0, part.size() - (is_percent ? 1 : 0))));
    if (!number) refuse();
    return number.value();
  };
  ZonePoint point;
  point.x = read(parts[0], point.x_is_percent);
  point.y = read(parts[1], point.y_is_percent);
  return point;
}

/// Each innermost pair of brackets is a point.
std::vector<ZonePoint> read_points(const Value& value) {
  const std::string text = with_parentheses(value);
  std::vector<ZonePoint> points;
  for (std::size_t at = 0; (at = text.find_first_not_of("()[], ", at)) != std::string::npos;) {
    const std::size_t open = text.find_last_not_of(' ', at - 1);
    const std::size_t close = text.find_first_of("()[]", at);
    if (at == 0 || open == std::string::npos || (text[open] != '(' && text[open] != '[') ||
        close == std::string::npos || (text[close] != ')' && text[close] != ']')) {
      fail(ErrorKind::argument, "expected points, as in [(400, 0), (400, 480)], but found '{}'", text.substr(at, 60));
    }
    points.push_back(read_point(std::string_view(text).substr(at, close - at)));
    at = close;
  }
  return points;
}

Zone read_zone(const std::string& name, const Value& value) {
  if (value.kind() != Value::Kind::map) return {name, read_points(value)};
  Zone zone{name};
  for (std::size_t i = 0; const std::string& key : value.keys()) {
    const Value& item = value.items()[i++];
    if (key == "points") {
      zone.points = read_points(item);
    } else if (key == "source") {
      zone.source = item.text();
    } else if (key == "point") {
      const auto [row, column] = std::div(static_cast<int>(item.choice(kAnchorNames)), 3);
      zone.anchor = {column / 2.0, row / 2.0};
    } else {
      fail(ErrorKind::argument, "a zone has points, source and point, and no '{}'", key);
    }
  }
  return zone;
}

std::vector<Zone> read_map(const Value& map) {
  if (map.kind() != Value::Kind::map)
    fail(ErrorKind::argument, "expected names with points, as in {{gate: [(400, 0), (400, 480)]}}");
  std::vector<Zone> zones;
  for (const std::string& name : map.keys()) {
    const Value& value = map.items()[zones.size()];
    zones.push_back(
        concerning(fmt::format("the zone '{}'", name), ErrorKind::argument, [&] { return read_zone(name, value); }));
  }
  check_zones(zones);
  return zones;
}

}  // namespace

std::vector<Zone> read_zones(const std::string& file_or_map) {
  const std::string_view text = trim(file_or_map);
  const bool is_inline = text.starts_with('{') || text.starts_with('[') || text.starts_with('(');
  if (is_inline && !FileIdentity::of(file_or_map)) return read_map(parse_yaml_with(text, RepeatedKeys::refused));
  return concerning(file_or_map, ErrorKind::argument,
                    [&] { return read_map(read_yaml_map(file_or_map, ErrorKind::argument, RepeatedKeys::refused)); });
}

std::vector<Zone> zones_from(const Value& value) {
  return value.kind() == Value::Kind::scalar ? read_zones(value.text()) : read_map(value);
}

}  // namespace tercel
