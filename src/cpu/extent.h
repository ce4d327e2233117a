#pragma once

#include <cstdint>

namespace tercel::cpu {

/// A number of elements, or a position among them.
using Extent = std::int64_t;

constexpr Extent divide_up(Extent a, Extent b) { return (a + b - 1) / b; }
constexpr Extent round_up(Extent a, Extent multiple) { return divide_up(a, multiple) * multiple; }

}  // namespace tercel::cpu
