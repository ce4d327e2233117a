#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "formats/paddle/amount.h"
#include "formats/paddle/program.h"

namespace tercel::paddle {

/// What a variable holds at one point of the program.
struct Held {
  std::string name;  ///< In the graph.
  ElementType type = ElementType::undefined;
  Shape shape;                   ///< As declared.
  std::optional<Setting> known;  ///< Its elements, if they are few and constant.
};

/// A block in the making.
struct Scope {
  GraphBuilder& builder;
  const Scope* outer = nullptr;
  bool is_legacy = false;
  std::unordered_map<std::string, Held> variables;

  const Held* find(const std::string& variable) const;
  /// Throws if nothing has given it.
  const Held& at(const std::string& variable) const;
};

/// An operation with its operands, as a converter sees it. What it lacks is an Error. Operands go by position.
class Call {
 public:
  Call(const Operation& operation, Scope& scope) : operation_(operation), scope_(scope) {}

  const Operation& operation() const { return operation_; }
  Scope& scope() const { return scope_; }

  bool has(std::size_t operand) const {
    return operand < operation_.operands.size() && !operation_.operands[operand].empty();
  }
  /// The items of a vector.
  std::vector<Held> items(std::size_t operand) const;
  const Held& held(std::size_t operand = 0) const;
  Expr expr(const Held& value) const { return {scope_.builder, value.name}; }
  Expr operator[](std::size_t operand) const { return expr(held(operand)); }
  Exprs all(std::size_t operand) const;

  ElementType type(std::size_t operand = 0) const { return held(operand).type; }
  std::int64_t rank(std::size_t operand = 0) const { return std::ssize(held(operand).shape); }
  Amount size(std::int64_t axis, std::size_t operand = 0) const;
  Amounts sizes(std::size_t operand = 0) const;
  /// Its first result, as declared.
  const Variable& result() const;

  Expr as(std::size_t operand, ElementType wanted) const;
  /// Of rank 0.
  Expr scalar(std::size_t operand, ElementType wanted) const;
  /// A list of integers, given as one tensor or as a vector of them.
  Amounts amounts(std::size_t operand) const;
  Operand list(std::size_t operand) const;
  /// The same, where the graph needs them as numbers. An operand that is absent gives none.
  Index fixed(std::size_t operand) const;
  std::int64_t fixed_axis(std::size_t operand, std::int64_t rank) const;

  // Attributes.
  const Setting& setting(std::string_view name) const;
  /// These two are held to 32 bits.
  Index integers(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const;
  bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback ? 1 : 0) != 0; }
  double real(std::string_view name, double fallback = 0) const;
  const std::string& text(std::string_view name) const { return setting(name).text; }
  /// Whether `data_format` puts the channels after the other axes.
  bool channels_last() const { return text("data_format").size() > 2 && text("data_format").ends_with('C'); }

  // Constants.
  Expr constant(const Setting& elements, ElementType type, const Shape& shape) const;
  Expr number(double value, ElementType type) const;
  /// In the type of the first operand.
  Expr number(double value) const { return number(value, type()); }
  /// As a value of the graph, even if it is known.
  Expr expr(const Operand& operand) const { return {scope_.builder, operand.name_in(scope_.builder)}; }
  Expr count_to(const Amount& count) const { return count_up(expr(count.operand())); }

 private:
  const Operation& operation_;
  Scope& scope_;
};

/// Counts from the front. Throws if there is no such axis.
std::int64_t axis_within(std::int64_t axis, std::int64_t rank);

constexpr bool is_real(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64 || type == ElementType::float16 ||
         type == ElementType::bfloat16;
}

/// The numbers as they are once stored in this type.
Setting converted(const Setting& numbers, ElementType type);

inline std::vector<Attribute> along(std::int64_t axis) { return {integer_attribute("axis", axis)}; }
inline Expr where(const Operand& condition, const Operand& yes, const Operand& no) {
  return op("Where", {condition, yes, no});
}
/// Unlike ONNX's usual Reshape, a size of 0 means that.
Expr reshape_to(const Expr& x, const Amounts& sizes);
/// Gives a list the axes of size 1 that make it run along one axis of a tensor of this rank.
Expr placed_on(const Expr& list, std::int64_t axis, std::int64_t rank);
Expr move_axis(const Expr& x, std::int64_t from, std::int64_t to, std::int64_t rank);

/// Runs `compute` on the first operand with its channels on axis 1, and puts them back.
Expr with_channels_first(const Call& call, auto compute) {
  if (!call.channels_last()) return compute(call[0]);
  return move_axis(compute(move_axis(call[0], call.rank() - 1, 1, call.rank())), 1, call.rank() - 1, call.rank());
}

/// Those of the first operand, less its batch and channels.
Amounts spatial_sizes(const Call& call);

}  // namespace tercel::paddle
