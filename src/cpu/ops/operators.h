#pragma once

#include <optional>
#include <span>
#include <string>

#include "cpu/ops/operands.h"

// ONNX's operators in plain loops. They fold constants, run what has no kernel, and are what the kernels are held to.

namespace tercel::cpu {

inline constexpr std::int64_t kOldestOpset = 11;
inline constexpr std::int64_t kNewestOpset = 29;

struct Operator {
  const char* name;
  /// A result may share an input's elements, so none is ever written to. Throws an Error for wrong operands.
  Tensors (*evaluate)(const Operands& operands);
  bool takes_only_float32 = false;  ///< As its first input.
  std::size_t rank = 0;             ///< That its first input must have, or 0 for any.
  /// The attribute or output of this node that it lacks, or null. It may be null itself.
  const char* (*lacks)(const Node& node) = nullptr;
};

/// Null if there is none of that name.
const Operator* find_operator(const Node& node);

/// What keeps the node from being evaluated, as in "Conv on 3 axes". `first` is the type of its first input.
std::optional<std::string> obstacle_to(const Node& node, const Type& first);

/// A constant's elements, which it may share. Throws if they are not there, or are of an unsupported type.
Tensor tensor_of(const Constant& constant);

// Each file's table.
std::span<const Operator> elementwise_operators();
std::span<const Operator> indexing_operators();
std::span<const Operator> layout_operators();
std::span<const Operator> norm_operators();
std::span<const Operator> product_operators();
std::span<const Operator> quantization_operators();
std::span<const Operator> recurrent_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> resize_operators();
std::span<const Operator> sampling_operators();
std::span<const Operator> selection_operators();
std::span<const Operator> source_operators();
std::span<const Operator> window_operators();

}  // namespace tercel::cpu
