#pragma once

#include "base/error.h"
#include "base/limits.h"

// The ranges of the public options. The table of keys and the library's own checks both read them here.

namespace tercel::ranges {

inline constexpr Range<float> kFraction{0, 1};
inline constexpr Range<int> kCount{1};
inline constexpr Range<int> kSide{1, limits::kInputSide};
inline constexpr Range<int> kLabel{0, limits::kClasses};
inline constexpr Range<int> kBatch{1, limits::kBatch};
inline constexpr Range<int> kThreads{0, limits::kThreads};
inline constexpr Range<int> kTile{16, limits::kInputSide};
inline constexpr Range<double> kTileOverlap{0, 0.9};
inline constexpr Range<float> kUnclipRatio{0, limits::kUnclipRatio};
inline constexpr Range<double> kStreamTimeout{0.01, 86'400};  ///< Seconds.
inline constexpr Range<double> kDuration{0.001, 1e9};         ///< Seconds.

}  // namespace tercel::ranges
