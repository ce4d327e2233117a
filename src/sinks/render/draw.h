#pragma once

#include "sinks/render/text_forms.h"
#include "tercel/output.h"

namespace tercel {

inline constexpr int kWidestLine = 200;    ///< In pixels, as is the next.
inline constexpr int kLargestMark = 2000;  ///< A font's size, or a keypoint's radius.

/// Throws an Error of kind `argument` if a label of the result has no name.
void check_names(const Result& result, Names names);

}  // namespace tercel
