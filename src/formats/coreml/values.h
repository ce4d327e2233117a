#pragma once

#include <string>
#include <string_view>

#include "base/protobuf.h"
#include "base/tensor.h"

namespace tercel::coreml {

/// What a name of the program stands for. Every float becomes float32, and every integer int64.
struct Variable {
  ElementType element = ElementType::undefined;
  Shape shape;
  Tensor fixed;      ///< The elements of a constant.
  std::string text;  ///< Or its string.
  std::string name;  ///< In the graph. A constant gets one when a node first reads it.

  bool is_fixed() const { return fixed.type() != ElementType::undefined; }
};

/// From a ValueType.
Variable read_type(protobuf::Message type);

/// From a Value, whose elements may lie in the package's file of weights.
Variable read_value(protobuf::Message value, std::string_view weights);

}  // namespace tercel::coreml
