#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/expr.h"

namespace tercel::paddle {

/// A size or an offset: a number, or a list of one int64 in the graph. Arithmetic on numbers adds no node.
class Amount {
 public:
  Amount(std::int64_t number) : operand_(number) {}
  explicit Amount(Expr computed) : operand_(std::move(computed)) {}

  std::optional<std::int64_t> known() const {
    return operand_.integers() != nullptr ? std::optional(operand_.integers()->front()) : std::nullopt;
  }
  const Operand& operand() const { return operand_; }

  friend Amount operator+(const Amount& a, const Amount& b);
  friend Amount operator-(const Amount& a, const Amount& b);
  friend Amount operator*(const Amount& a, const Amount& b);
  /// Rounds towards zero.
  friend Amount operator/(const Amount& a, const Amount& b);

 private:
  Operand operand_;
};

using Amounts = std::vector<Amount>;

Amount larger(const Amount& a, const Amount& b);
Operand joined(const Amounts& amounts);

}  // namespace tercel::paddle
