#include "formats/paddle/amount.h"

#include <algorithm>

#include "base/error.h"

namespace tercel::paddle {
namespace {

/// `Dim` checks for overflow.
Amount combined(const char* op_type, const Amount& a, const Amount& b, auto combine) {
  const std::optional<std::int64_t> left = a.known();
  const std::optional<std::int64_t> right = b.known();
  if (!left || !right) return Amount(op(op_type, {a.operand(), b.operand()}));
  const std::optional<std::int64_t> result = Dim(combine(*left, *right)).constant();
  if (!result) fail(ErrorKind::model, "its sizes overflow, or are divided by zero");
  return *result;
}

}  // namespace

Amount operator+(const Amount& a, const Amount& b) {
  return b.known() == 0 ? a : combined("Add", a, b, [](const Dim& x, const Dim& y) { return x + y; });
}

Amount operator-(const Amount& a, const Amount& b) {
  return b.known() == 0 ? a : combined("Sub", a, b, [](const Dim& x, const Dim& y) { return x - y; });
}

Amount operator*(const Amount& a, const Amount& b) {
  return b.known() == 1 ? a : combined("Mul", a, b, [](const Dim& x, const Dim& y) { return x * y; });
}

Amount operator/(const Amount& a, const Amount& b) {
  return b.known() == 1 ? a : combined("Div", a, b, [](std::int64_t x, std::int64_t y) {
    return y > 0 ? Dim(x / y) : Dim::unknown();
  });
}

Amount larger(const Amount& a, const Amount& b) {
  return combined("Max", a, b, [](std::int64_t x, std::int64_t y) { return std::max(x, y); });
}

Operand joined(const Amounts& amounts) {
  Operands operands;
  for (const Amount& amount : amounts) operands.push_back(amount.operand());
  return list_of(operands);
}

}  // namespace tercel::paddle
