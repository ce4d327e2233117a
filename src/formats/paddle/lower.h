#pragma once

#include <string_view>
#include <vector>

#include "formats/paddle/program.h"

namespace tercel::paddle {

inline constexpr std::string_view kGraphName = "paddle";

/// The same computation with ONNX's operators, and with the program's inputs, outputs and open sizes. Throws an Error
/// that lists all operators that have no converter, or else names the operation that cannot be converted.
GraphModel lower(const Program& program, std::vector<Constant> weights);

/// In alphabetical order.
std::vector<std::string_view> operator_names();

}  // namespace tercel::paddle
