#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "graph/graph.h"

// A Paddle inference program in the terms of PIR, whichever format it came in. It is not in SSA form: an operation that
// works in place gives the variable that it overwrites.

namespace tercel::paddle {

/// An attribute. Files disagree on the widths of numbers, and even on whether they are integers, so each is held as
/// both.
struct Setting {
  Index integers;
  std::vector<double> reals;
  std::string text;

  void append(std::int64_t value);
  void append(double value);
};

/// What the file declares of a variable where it is written.
struct Variable {
  std::string name;
  ElementType type = ElementType::undefined;
  Shape shape;  ///< With kDynamic.
};

struct Block;

struct Operation {
  std::string name;
  std::vector<std::vector<std::string>> operands;  ///< By position: nothing, a variable, or a vector of them.
  std::vector<std::vector<Variable>> results;
  std::map<std::string, Setting, std::less<>> settings;
  std::vector<Block> blocks;
};

struct Block {
  std::vector<Variable> arguments;
  std::vector<Operation> operations;
  std::vector<std::string> yields;
};

struct Program {
  Block main;
  std::map<std::string, Variable> parameters;  ///< By their own names, which is the order of the weights' file.
  /// Paddle does not hold a legacy program to its declared sizes, so only their count can be relied on. A few of
  /// its operators also have the rules of Paddle 2.
  bool is_legacy = false;
};

// Each throws an Error of kind `model` or `limit` that gives the cause.
Program read_pir(std::string_view json);
Program read_legacy(std::string_view protobuf);

/// Throws for a shape that no tensor has.
Shape checked_shape(Shape shape);

}  // namespace tercel::paddle
