// YAML, to Value.

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "values/value.h"

namespace tercel {
namespace {

/// Aliases are written out, so a short file could otherwise ask for any amount of memory, or for a cycle.
class YamlConverter {
 public:
  YamlConverter(std::string_view text, RepeatedKeys repeated) : text_(text), repeated_(repeated) {}

  Value convert(const YAML::Node& node, int depth) {
    limits::kNesting.check(depth, "the YAML");
    limits::kValues.check(++values_, "the YAML, as it expands,");
    limits::kTextBytes.check(bytes_, "the YAML, as it expands,");
    if (node.IsScalar()) {
      bytes_ += node.Scalar().size();
      return Value::scalar(node.Scalar());
    }
    if (node.IsNull()) return Value::none(spelling_of_null(node));
    if (node.IsMap()) return convert_map(node, depth);
    Value list = Value::list();
    for (const YAML::Node& item : node) list.append(convert(item, depth + 1));
    return list;
  }

 private:
  /// A class may be named "null". yaml-cpp keeps no text for it, and an empty value has the mark of what follows it.
  std::string spelling_of_null(const YAML::Node& node) const {
    const std::string_view rest = text_.substr(std::min<std::size_t>(node.Mark().pos, text_.size()));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n,]}"));
    return is_one_of(word, {"null", "Null", "NULL", "~"}) ? std::string(word) : "";
  }

  /// As PyYAML reads it: of two equal keys the last counts, and a map's own keys override those that "<<" merges.
  Value convert_map(const YAML::Node& node, int depth) {
    std::vector<std::pair<std::string, Value>> entries;
    std::unordered_map<std::string, std::size_t> places;
    const auto put = [&](const std::string& key, Value item, bool overrides) {
      const auto [place, is_new] = places.emplace(key, entries.size());
      if (is_new) {
        entries.emplace_back(key, std::move(item));
      } else if (overrides) {
        entries[place->second].second = std::move(item);
      }
    };
    std::unordered_set<std::string> own;
    for (const auto& entry : node) {
      const std::string& key = entry.first.Scalar();
      if (repeated_ == RepeatedKeys::refused && !own.insert(key).second)
        fail(ErrorKind::argument, "'{}' stands twice", key);
      bytes_ += key.size();
      Value item = convert(entry.second, depth + 1);
      if (key != "<<" || entry.first.Tag() != "?" || item.kind() == Value::Kind::scalar) {
        put(key, std::move(item), true);
        continue;
      }
      for (const Value& merged : item.kind() == Value::Kind::list ? item.items() : std::vector{item}) {
        for (std::size_t i = 0; i < merged.keys().size(); ++i) put(merged.keys()[i], merged.items()[i], false);
      }
    }
    Value map = Value::map();
    for (auto& [key, item] : entries) map.append(std::move(key), std::move(item));
    return map;
  }

  std::string_view text_;
  RepeatedKeys repeated_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

void emit(const Value& value, YAML::Emitter& out) {
  if (value.is_none()) {
    out << YAML::Null;
  } else if (value.kind() == Value::Kind::scalar) {
    out << value.text();
  } else {
    const bool is_map = value.kind() == Value::Kind::map;
    out << YAML::Flow << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (std::size_t i = 0; i < value.items().size(); ++i) {
      if (is_map) out << YAML::Key << value.keys()[i] << YAML::Value;
      emit(value.items()[i], out);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string Value::spelling() const {
  if (kind_ == Kind::scalar) return text_;
  YAML::Emitter out;
  emit(*this, out);
  return out.c_str();
}

Value parse_yaml(std::string_view text) { return parse_yaml_with(text, RepeatedKeys::last_counts); }

Value parse_yaml_with(std::string_view text, RepeatedKeys repeated) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // yaml-cpp's marks do not count it.
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  try {
    return YamlConverter(text, repeated).convert(YAML::Load(std::string(text)), 0);
  } catch (const YAML::Exception& error) {
    fail(ErrorKind::argument, "line {} is not valid YAML: {}", error.mark.line + 1, error.msg);
  }
}

Value read_yaml_map(const fs::path& path, ErrorKind kind, RepeatedKeys repeated) {
  if (!fs::exists(path)) refuse_missing(path, kind);
  Value root = parse_yaml_with(as_text(File::open(path, kind).read(limits::kTextBytes)), repeated);
  if (root.kind() != Value::Kind::map) fail(kind, "expected lines of the form 'key: value'");
  return root;
}

}  // namespace tercel
