#include "graph/graph.h"

#include <fmt/core.h>

#include <unordered_set>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {

std::string Type::to_string() const {
  const std::string held = inner ? inner->to_string() : "?";
  std::string tensor = std::string(tercel::to_string(element)) + (shape ? tercel::to_string(*shape) : "[...]");
  switch (kind) {
    case Kind::tensor: return tensor;
    case Kind::sparse_tensor: return fmt::format("sparse({})", tensor);
    case Kind::sequence: return fmt::format("sequence({})", held);
    case Kind::optional: return fmt::format("optional({})", held);
    case Kind::map: return fmt::format("map({}, {})", tercel::to_string(element), held);
    case Kind::opaque: return "opaque";
    default: return "?";
  }
}

bool Node::is(std::string_view standard_operator) const {
  return canonical_domain(domain).empty() && op_type == standard_operator;
}

bool Node::is_one_of(Words operators) const {
  return canonical_domain(domain).empty() && tercel::is_one_of(op_type, operators);
}

std::int64_t Node::integer(std::string_view attribute, std::int64_t fallback) const {
  return integers(attribute, {fallback}).back();
}

Index Node::integers(std::string_view attribute, Index fallback) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  if (found == attributes.end() || found->integers.empty()) return fallback;
  return found->integers;
}

std::string Node::text(std::string_view attribute, std::string fallback) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  if (found == attributes.end() || found->strings.empty()) return fallback;
  return found->strings.back();
}

std::int64_t GraphModel::opset() const {
  for (const auto& [domain, version] : opsets) {
    if (canonical_domain(domain).empty()) return version;
  }
  fail(ErrorKind::model, "it imports no standard operator set");
}

std::string Node::describe() const {
  if (!name.empty()) return fmt::format("{} node '{}'", op_type, name);
  return outputs.empty() ? fmt::format("a {} node", op_type)
                         : fmt::format("the {} node that gives '{}'", op_type, outputs[0]);
}

std::vector<const ValueInfo*> Graph::required_inputs() const {
  std::unordered_set<std::string_view> given;
  for (const Constant& constant : constants) given.insert(constant.name);
  for (const ValueInfo& constant : sparse_constants) given.insert(constant.name);
  std::vector<const ValueInfo*> required;
  for (const ValueInfo& input : inputs) {
    if (!given.contains(input.name)) required.push_back(&input);
  }
  return required;
}

}  // namespace tercel
