#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "graph/inference/engine.h"

namespace tercel {

/// Thrown by a rule that can go no further. Its outputs keep what it has set.
struct Undetermined {
  std::string reason;
};

class Site;
using ShapeRule = void (*)(Site& site);

/// Null for a reference to an attribute that the function's caller left out.
const Attribute* resolve(const Attribute& attribute, const CallFrame& frame);

/// A node as its shape rule sees it. Each output starts as a tensor of the first input's element type and of unknown
/// rank. An unknown size that a rule leaves in a shape becomes a fresh symbol.
///
/// Asking for an unknown rank throws Undetermined. What can never be right throws an Error, to which the engine adds
/// the node's name.
class Site {
 public:
  Site(Engine& engine, const Node& node, const CallFrame& frame, std::string label);

  const Node& node() const { return node_; }
  const InferenceOptions& options() const { return engine_.options(); }
  Engine& engine() const { return engine_; }
  const std::string& label() const { return label_; }
  /// Of the node's own domain.
  std::int64_t opset() const;

  // Inputs.

  std::size_t inputs() const { return node_.inputs.size(); }
  bool has(std::size_t input) const;
  const Fact& fact(std::size_t input) const;
  ElementType element(std::size_t input) const { return fact(input).type.element; }
  const Dims& shape(std::size_t input) const;
  /// Checks that the rank is `lowest` or, if `highest` is given, in that range.
  const Dims& shape(std::size_t input, std::size_t lowest, std::optional<std::size_t> highest = std::nullopt) const;
  /// A small tensor's elements, of which any or all may be unknown.
  std::optional<Numbers> values(std::size_t input) const;
  /// The same for a list of integers, whose length must be known.
  Dims list(std::size_t input) const;
  Dims list(std::size_t input, std::size_t length) const;
  /// The one element of an input.
  Number scalar(std::size_t input) const;
  /// An attribute in old operator sets, and an input in newer ones. Nothing if it is neither.
  std::optional<Dims> list_or_attribute(std::size_t input, std::string_view name) const;

  // Attributes. Without a fallback, they are required.

  const Attribute* attribute(std::string_view name) const;
  const Attribute& attribute(std::string_view name, Attribute::Kind kind) const;
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = std::nullopt) const;
  std::int64_t positive(std::string_view name, std::optional<std::int64_t> fallback = std::nullopt) const;
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  Index integers(std::string_view name, std::optional<Index> fallback = std::nullopt) const;
  std::string text(std::string_view name, std::optional<std::string> fallback = std::nullopt) const;
  /// An attribute that holds the code of an element type, where 0 also means the fallback.
  ElementType element_attribute(std::string_view name, ElementType fallback) const;

  /// Counted from the front, and checked.
  static std::size_t axis(std::int64_t axis, std::size_t rank);
  /// Nothing if one of them is unknown.
  static std::optional<std::vector<std::size_t>> axes(const Dims& axes, std::size_t rank);

  // What must hold for the node to run. `what` names the sizes in the error if it cannot.

  void require(const Constraint& constraint, std::string_view what);
  void at_least(const Dim& a, const Dim& b, std::string_view what) {
    require({Constraint::Kind::at_least, a, b}, what);
  }
  /// Returns the simpler of the two.
  Dim equal(const Dim& a, const Dim& b, std::string_view what);
  Dims equal(const Dims& a, const Dims& b, std::string_view what);
  /// `a` / `b`, which must leave no remainder.
  Dim divide(const Dim& a, const Dim& b, std::string_view what);
  Dims broadcast(const Dims& a, const Dims& b);
  /// `from` must broadcast to `to`, and not the other way.
  void stretch(const Dims& from, const Dims& to, std::string_view what);
  /// Whether a requirement on this size would be recorded among the model's constraints.
  bool can_require(const Dim& dim) const { return !frame_.conditional && engine_.symbols().is_of_inputs(dim); }

  // Outputs. Setting one that the node does not have does nothing.

  std::size_t outputs() const { return outputs_.size(); }
  Fact& out(std::size_t output = 0) { return output < outputs_.size() ? outputs_[output] : unused_; }
  void set_element(std::size_t output, ElementType element) { out(output).type.element = element; }
  void set(std::size_t output, Dims shape) { out(output).type.shape = std::move(shape); }
  void set_all(std::vector<Fact> facts);
  /// If an output is small, fills it with `element(index)` for each of its indices.
  void set_values(const std::function<Number(const Index&)>& element, std::size_t output = 0);
  /// The element of an input at an index. Unknown if that is not known, or outside it.
  Number at(std::size_t input, const Index& index) const;
  /// A data-dependent size, named after the place where it first appears.
  Dim fresh(std::size_t output, std::size_t axis, std::int64_t at_least = 0, const Dim& at_most = Dim::unknown());

  /// The facts of a subgraph's outputs. `conditional` says that it may not run.
  std::vector<Fact> walk(std::string_view subgraph, std::vector<Fact> inputs, bool conditional);

  // For the engine.
  void apply(ShapeRule rule);
  Fact finish(std::size_t output);

 private:
  [[noreturn]] void refuse_malformed(const std::string& cause) const;

  Engine& engine_;
  const Node& node_;
  const CallFrame& frame_;
  std::string label_;
  std::vector<Fact> outputs_;
  Fact unused_;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorKind::model, format, std::forward<Args>(args)...);
}

}  // namespace tercel
