#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/flat_table.h"
#include "graph/expr.h"

// Fields and codes are numbered as in MNN's schema/default/*.fbs.

namespace tercel::mnn {

/// A tensor of the net. Every float becomes float32, and every integer and truth value int64.
struct Variable {
  Expr expr;
  bool is_float = true;
  Tensor fixed;  ///< The elements of a constant.
};

using Variables = std::vector<Variable>;

/// One operator, with its inputs.
struct Call {
  GraphBuilder& builder;
  FlatTable parameters;
  Variables inputs;
  std::size_t output_count;

  /// Throws if it has too few.
  const Variable& input(std::size_t index = 0) const;
  const Expr& operator[](std::size_t index) const { return input(index).expr; }
  /// Of an input that must be a constant.
  Index integers(std::size_t index) const;
  std::int64_t integer(std::size_t index) const;

  /// Of its parameters.
  std::int64_t number(int field, std::int32_t fallback = 0) const { return parameters.number(field, fallback); }
  Index numbers(int field) const { return parameters.numbers<std::int32_t, std::int64_t>(field); }

  Expr constant(const Tensor& tensor) const { return {builder, builder.constant(tensor)}; }
  /// A result of the type of its first input.
  Variables gives(Expr result) const { return {{std::move(result), input().is_float}}; }
};

struct Operator {
  int type;
  std::string_view name;
  Variables (*convert)(const Call& call);
};

/// Null if Tercel does not convert it.
const Operator* find_operator(int type);

[[noreturn]] void refuse(std::string_view what);

// Those that have files of their own.
Variables constant(const Call& call);
Variables convolve(const Call& call);
Variables deconvolve(const Call& call);
Variables unary(const Call& call);
Variables binary(const Call& call);

}  // namespace tercel::mnn
