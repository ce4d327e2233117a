#include "support/graph_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "graph/builder.h"
#include "graph/constant.h"

namespace tercel {
namespace {

constexpr std::string_view kPunctuation = " \t\r\n,=:()[]{}\"";

std::string quoted_if_needed(const std::string& name) {
  return name.empty() || name.find_first_of(kPunctuation) != std::string::npos ? '"' + name + '"' : name;
}

/// Always with a point or an exponent, which tells a real from an integer.
std::string real_text(float value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

template <class Items, class Show>
std::string joined(const Items& items, Show show) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(show(item));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string elements_text(const Constant& constant) {
  constexpr std::int64_t kMostShown = 16;
  if (is_at_least(kMostShown, element_count(constant)) != Truth::yes) return {};
  if (const auto integers = integer_elements(constant)) return fmt::format(" = [{}]", fmt::join(*integers, ", "));
  const auto reals = real_elements(constant);
  return reals ? fmt::format(" = [{}]", joined(*reals, real_text)) : "";
}

std::string graph_text(const Graph& graph, const std::string& indent);

std::string attribute_text(const Attribute& attribute, const std::string& indent) {
  const std::string items =
      joined(attribute.integers, [](std::int64_t value) { return std::to_string(value); }) +
      joined(attribute.reals, real_text) +
      joined(attribute.strings, [](const std::string& value) { return '"' + value + '"'; }) +
      joined(attribute.tensors, [](const Constant& value) { return value.type().to_string() + elements_text(value); }) +
      joined(attribute.graphs,
             [&](const Graph& value) { return fmt::format("{{\n{}{}}}", graph_text(value, indent + "  "), indent); });
  const bool is_list = attribute.kind >= Attribute::Kind::reals && attribute.kind <= Attribute::Kind::graphs;
  return fmt::format("{}={}", attribute.name, is_list ? '[' + items + ']' : items);
}

std::string graph_text(const Graph& graph, const std::string& indent) {
  std::string text;
  const auto declare = [&](std::string_view role, const std::string& name, const Type& type,
                           std::string_view rest = {}) {
    text += fmt::format("{}{} {}{}{}\n", indent, role, quoted_if_needed(name),
                        type.kind == Type::Kind::unknown ? "" : ": " + type.to_string(), rest);
  };
  for (const ValueInfo& input : graph.inputs) declare("input", input.name, input.type);
  for (const Constant& constant : graph.constants)
    declare("const", constant.name, constant.type(), elements_text(constant));
  for (const Node& node : graph.nodes) {
    std::string arguments = joined(node.inputs, quoted_if_needed);
    for (const Attribute& attribute : node.attributes)
      arguments += (arguments.empty() ? "" : ", ") + attribute_text(attribute, indent);
    text += fmt::format("{}{} = {}{}{}({})\n", indent, joined(node.outputs, quoted_if_needed), node.domain,
                        node.domain.empty() ? "" : ".", node.op_type, arguments);
  }
  for (const ValueInfo& value : graph.annotations) declare("value", value.name, value.type);
  for (const ValueInfo& output : graph.outputs) declare("output", output.name, output.type);
  return text;
}

class TextParser {
 public:
  explicit TextParser(std::string_view text) : rest_(text) {}

  Graph graph(bool nested) {
    Graph graph{"graph"};
    while (nested ? !accept('}') : !trim(rest_).empty()) {
      const std::string first = word();
      if (first == "input") {
        graph.inputs.push_back(declaration());
      } else if (first == "output") {
        graph.outputs.push_back(declaration());
      } else if (first == "value") {
        graph.annotations.push_back(declaration());
      } else if (first == "const") {
        graph.constants.push_back(constant());
      } else {
        graph.nodes.push_back(node(first));
      }
    }
    return graph;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(ErrorKind::argument, "expected {} at '{}'", expected, rest_.substr(0, 30));
  }

  bool sees(char wanted) {
    rest_ = trim(rest_);
    return rest_.starts_with(wanted);
  }

  bool accept(char wanted) {
    const bool found = sees(wanted);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void expect(char wanted) {
    if (!accept(wanted)) refuse(std::string(1, wanted));
  }

  std::string take(std::size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string word() {
    const bool quoted = accept('"');
    std::string text = take(rest_.find_first_of(quoted ? "\"" : kPunctuation));
    if (quoted) expect('"');
    if (!quoted && text.empty()) refuse("a name or a number");
    return text;
  }

  void list(char closing, auto item) {
    while (!accept(closing)) {
      item();
      if (!sees(closing)) expect(',');
    }
  }

  template <class T>
  T number(const std::string& text) const {
    const std::optional<T> value = parse_number<T>(text);
    if (!value) refuse("a number");
    return *value;
  }

  Dim dim() {
    std::size_t length = 0;
    for (int depth = 0; length < rest_.size() && (depth > 0 || (rest_[length] != ',' && rest_[length] != ']'));
         ++length) {
      depth += static_cast<int>(rest_[length] == '(') - static_cast<int>(rest_[length] == ')');
    }
    return parse_dim(take(length)).value_or(Dim::unknown());
  }

  ValueInfo declaration() {
    ValueInfo value{word()};
    if (!accept(':')) return value;
    const std::optional<ElementType> element = find_element_type(word());
    if (!element) refuse("an element type before this");
    value.type = Type::tensor(*element, Dims{});
    expect('[');
    if (rest_.starts_with("...")) value.type.shape.reset();
    list(']', [&] { value.type.shape ? value.type.shape->push_back(dim()) : static_cast<void>(word()); });
    return value;
  }

  Constant constant() {
    const ValueInfo value = declaration();
    Constant result{value.name, value.type.element};
    for (const Dim& size : value.type.shape.value_or(Dims{})) result.shape.push_back(size.constant().value_or(0));
    if (!accept('=')) return result;
    const auto bytes = std::make_shared<std::string>();
    const auto append = [&](auto element) {
      bytes->append(reinterpret_cast<const char*>(&element), std::min(sizeof element, element_size(result.element)));
    };
    expect('[');
    list(']', [&] {
      if (result.element == ElementType::float32) return append(number<float>(word()));
      if (result.element == ElementType::float64) return append(number<double>(word()));
      append(number<std::int64_t>(word()));
    });
    return with_bytes(result, *bytes, bytes);
  }

  Attribute attribute(std::string name) {
    if (accept('{')) return graph_attribute(std::move(name), graph(true));
    if (sees('"')) return string_attribute(std::move(name), word());
    if (!accept('[')) {
      const std::string text = word();
      const std::optional<std::int64_t> whole = parse_number<std::int64_t>(text);
      return whole ? integer_attribute(std::move(name), *whole) : real_attribute(std::move(name), number<float>(text));
    }
    Attribute items = integers_attribute(std::move(name), {});
    if (rest_.find('.') < rest_.find(']')) items.kind = Attribute::Kind::reals;
    list(']', [&] {
      items.kind == Attribute::Kind::reals ? items.reals.push_back(number<float>(word()))
                                           : items.integers.push_back(number<std::int64_t>(word()));
    });
    return items;
  }

  Node node(const std::string& first_output) {
    Node node{.outputs = {first_output}};
    while (accept(',')) node.outputs.push_back(word());
    expect('=');
    const std::string name = word();
    const std::size_t dot = name.rfind('.');
    node.op_type = name.substr(dot + 1);
    if (dot != std::string::npos) node.domain = name.substr(0, dot);
    expect('(');
    list(')', [&] {
      std::string argument = word();
      accept('=') ? node.attributes.push_back(attribute(std::move(argument)))
                  : node.inputs.push_back(std::move(argument));
    });
    return node;
  }

  std::string_view rest_;
};

}  // namespace

std::string to_text(const Graph& graph) { return graph_text(graph, ""); }

Graph parse_graph(std::string_view text) { return TextParser(text).graph(false); }

}  // namespace tercel
