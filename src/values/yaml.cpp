// YAML, to Value.

#include <yaml-cpp/yaml.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "values/value.h"

namespace tercel {
namespace {

/// Aliases are written out, so a short file could otherwise ask for any amount of memory, or for a cycle.
class YamlConverter {
 public:
  Value convert(const YAML::Node& node, int depth) {
    limits::kNesting.check(depth, "the YAML");
    limits::kValues.check(++values_, "the YAML, as it expands,");
    limits::kTextBytes.check(bytes_, "the YAML, as it expands,");
    if (node.IsScalar()) {
      bytes_ += node.Scalar().size();
      return Value::scalar(node.Scalar());
    }
    if (node.IsNull()) return Value::none();

    Value container = node.IsMap() ? Value::map() : Value::list();
    for (const auto& entry : node) {
      if (node.IsMap()) {
        bytes_ += entry.first.Scalar().size();
        container.append(entry.first.Scalar(), convert(entry.second, depth + 1));
      } else {
        container.append(convert(entry, depth + 1));
      }
    }
    return container;
  }

 private:
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Value parse_yaml(std::string_view text) {
  try {
    return YamlConverter().convert(YAML::Load(std::string(text)), 0);
  } catch (const YAML::Exception& error) {
    fail(ErrorKind::argument, "line {} is not valid YAML: {}", error.mark.line + 1, error.msg);
  }
}

Value read_yaml_map(const fs::path& path, ErrorKind kind) {
  if (!fs::exists(path)) refuse_missing(path, kind);
  Value root = parse_yaml(as_text(File::open(path, kind).read(limits::kTextBytes)));
  if (root.kind() != Value::Kind::map) fail(kind, "expected lines of the form 'key: value'");
  return root;
}

}  // namespace tercel
