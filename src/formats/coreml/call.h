#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/coreml/values.h"
#include "graph/expr.h"

namespace tercel::coreml {

struct Scope {
  GraphBuilder& builder;
  std::string_view weights;
  std::map<std::string, Variable, std::less<>> variables;

  Variable& at(std::string_view name);
  Expr expr(Variable& variable);
};

/// One operation, with its arguments by name. Asking for one that is absent and has no fallback throws.
class Call {
 public:
  Call(protobuf::Message operation, Scope& scope);

  std::string_view type() const { return type_; }
  /// The declared type of an output.
  const Variable& result(std::size_t index = 0) const;
  std::size_t result_count() const { return results_.size(); }

  bool has(std::string_view name) const { return arguments_.contains(name); }
  const Variable& operator[](std::string_view name) const { return *bound(name).front(); }
  Expr expr(std::string_view name = "x") const { return scope_.expr(*bound(name).front()); }
  Operand optional(std::string_view name) const { return has(name) ? Operand(expr(name)) : Operand(); }
  Exprs exprs(std::string_view name) const;
  Expr constant(const Tensor& tensor) const { return {scope_.builder, scope_.builder.constant(tensor)}; }

  /// These must be constants.
  const Tensor& fixed(std::string_view name, ElementType element) const;
  Index integers(std::string_view name, Index fallback = {}) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  bool flag(std::string_view name) const { return integer(name, 0) != 0; }
  float real(std::string_view name, float fallback) const;
  std::string text(std::string_view name, const std::string& fallback) const;

 private:
  const std::vector<Variable*>& bound(std::string_view name) const;

  Scope& scope_;
  std::string_view type_;
  std::map<std::string_view, std::vector<Variable*>> arguments_;
  std::vector<std::unique_ptr<Variable>> literals_;  // Arguments that have no name.
  std::vector<Variable> results_;
};

using Converter = Exprs (*)(const Call& call);
/// Null if there is none.
Converter find_converter(std::string_view type);

/// The same for the operations that give a constant: weights as they are, palettised or quantised.
using Decoder = Variable (*)(const Call& call);
Decoder find_decoder(std::string_view type);

}  // namespace tercel::coreml
