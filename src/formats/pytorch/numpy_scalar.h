#pragma once

#include <optional>
#include <string>
#include <variant>

#include "formats/pytorch/pickle.h"

namespace tercel::pickle {

using Scalar = std::variant<std::int64_t, double, std::string>;

/// The value, if `call` would make a NumPy integer, float or short string. Class names and counts that a training
/// script took from an array are stored so.
std::optional<Scalar> numpy_scalar(const Object& call);

}  // namespace tercel::pickle
