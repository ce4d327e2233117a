#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.h"

// A Constant's elements.

namespace tercel {

/// Copies the tensor.
Constant make_constant(std::string name, const Tensor& tensor);

/// The number of elements; unknown if that overflows.
Dim element_count(const Constant& constant);

/// Its elements as little-endian bytes, if it holds them in that form.
std::optional<std::string_view> raw_bytes(const Constant& constant);

/// The constant with these bytes as its elements. They are not copied, and `owner` keeps them alive.
Constant with_bytes(Constant constant, std::string_view bytes, std::shared_ptr<const void> owner);
Constant without_bytes(Constant constant);

/// For integer and boolean types, and for float32 and float64. Nothing for another type, or if the elements are not
/// there. Throws if there are some, but not as many as the shape says.
std::optional<std::vector<std::int64_t>> integer_elements(const Constant& constant);
std::optional<std::vector<double>> real_elements(const Constant& constant);

}  // namespace tercel
