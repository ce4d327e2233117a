#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "graph/builder.h"

// Builds a graph by writing down its mathematics. The nodes are those of operator set `kBuiltOpset`.

namespace tercel {

inline constexpr std::int64_t kBuiltOpset = 17;

/// A value of a graph that is being built. It must not outlive its builder.
class Expr {
 public:
  Expr(GraphBuilder& builder, std::string name) : builder_(&builder), name_(std::move(name)) {}

  GraphBuilder& builder() const { return *builder_; }
  const std::string& name() const { return name_; }
  /// A constant in the same graph.
  Expr constant(const Tensor& tensor) const { return {*builder_, builder_->constant(tensor)}; }

 private:
  GraphBuilder* builder_;
  std::string name_;
};

using Exprs = std::vector<Expr>;

/// A node's input. A float is a scalar, and an integer a list of one int64, as `size_of` gives it.
class Operand {
 public:
  /// An optional input that is left out.
  Operand() = default;
  Operand(Expr value) : value_(std::move(value)) {}
  Operand(float value) : value_(value) {}
  Operand(std::integral auto value) : value_(Index{static_cast<std::int64_t>(value)}) {}
  Operand(Index values) : value_(std::move(values)) {}

  const Expr* expr() const { return std::get_if<Expr>(&value_); }
  const Index* integers() const { return std::get_if<Index>(&value_); }
  std::string name_in(GraphBuilder& builder) const;

 private:
  std::variant<std::monostate, Expr, float, Index> value_;
};

using Operands = std::vector<Operand>;

/// Any operator. At least one of its inputs is an Expr.
Expr op(std::string type, const Operands& inputs, std::vector<Attribute> attributes = {});
Exprs op_with_outputs(std::size_t count, std::string type, const Operands& inputs,
                      std::vector<Attribute> attributes = {});

inline Expr operator+(const Operand& a, const Operand& b) { return op("Add", {a, b}); }
inline Expr operator-(const Operand& a, const Operand& b) { return op("Sub", {a, b}); }
inline Expr operator*(const Operand& a, const Operand& b) { return op("Mul", {a, b}); }
inline Expr operator/(const Operand& a, const Operand& b) { return op("Div", {a, b}); }
inline Expr operator>(const Operand& a, const Operand& b) { return op("Greater", {a, b}); }
inline Expr operator<(const Operand& a, const Operand& b) { return op("Less", {a, b}); }

inline Expr sigmoid(const Expr& x) { return op("Sigmoid", {x}); }
inline Expr relu(const Expr& x) { return op("Relu", {x}); }
inline Expr matmul(const Expr& a, const Expr& b) { return op("MatMul", {a, b}); }
inline Expr clip(const Expr& x, float lowest, float highest) { return op("Clip", {x, lowest, highest}); }
Expr softmax(const Expr& x, std::int64_t axis);
Expr cast(const Expr& x, ElementType type);
inline Expr to_float(const Expr& x) { return cast(x, ElementType::float32); }

/// A list of one.
Expr size_of(const Expr& x, std::int64_t axis);
inline Expr smaller(const Operand& a, const Operand& b) { return op("Min", {a, b}); }
/// Joins numbers and sizes into one list.
Operand list_of(const Operands& sizes);
/// 0 to `count` - 1 in int64, for a `count` that is a list of one.
Expr count_up(const Expr& count);

/// As in ONNX, 0 keeps that axis's size and -1 takes what is left.
Expr reshape(const Expr& x, const Operands& sizes);
Expr expand(const Operand& x, const Operands& sizes);
inline Expr unsqueeze(const Expr& x, std::int64_t axis) { return op("Unsqueeze", {x, axis}); }
Expr transpose(const Expr& x, Index order);
Expr concat(const Exprs& parts, std::int64_t axis);
Exprs split_evenly(const Expr& x, std::int64_t axis, std::size_t parts);
Exprs split_into(const Expr& x, std::int64_t axis, const Index& sizes);
inline constexpr std::int64_t kToTheEnd = INT64_MAX;
Expr slice(const Expr& x, std::int64_t axis, const Operand& start, const Operand& end = kToTheEnd);

/// These keep the axis, with size 1.
Expr max_along(const Expr& x, std::int64_t axis);
Expr argmax_along(const Expr& x, std::int64_t axis);

struct Ranked {
  Expr values;
  Expr indices;
};
/// The `count` largest along the last axis, largest first.
Ranked top(const Expr& x, const Operand& count);
/// From [batch, rows, columns] and indices [batch, chosen], to [batch, chosen, columns].
Expr take_rows(const Expr& x, const Expr& indices);

/// The column and the row of each pixel of a map, from 0, as floats of shape [pixels].
struct Grid {
  Expr columns;
  Expr rows;
};
Grid grid_of(const Expr& height, const Expr& width);

/// Of the last two of four axes. `mode` is "nearest" or "linear", computed as PyTorch does.
Expr resize_by(const Expr& x, float rows, float columns, const std::string& mode, bool align_corners = false);
Expr resize_to(const Expr& x, const Operand& height, const Operand& width, const std::string& mode,
               bool align_corners = false);

}  // namespace tercel
