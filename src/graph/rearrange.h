#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "graph/inference/inference.h"

// Follows single elements through the operators that only move them. Elements are counted row by row.

namespace tercel {

struct Origin {
  std::size_t input;
  std::size_t element;
};

/// Where each element of one of the node's outputs comes from. Nothing for another kind of node, or if its parameters
/// are not known. `shape_of` gives the shapes to go by, of its data inputs and its outputs.
std::optional<std::vector<Origin>> origins(const Node& node, std::size_t output, const Inference& inference,
                                           const std::function<Shape(const std::string&)>& shape_of);

/// For each element of `to`, the one of `from` that is broadcast to it.
std::vector<std::size_t> broadcast_elements(const Shape& from, const Shape& to);

/// A Transpose's `perm`, or its default.
Index transpose_order(const Node& node, std::size_t rank);

std::size_t element_count(const Shape& shape);

}  // namespace tercel
