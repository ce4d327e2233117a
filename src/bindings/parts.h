#pragma once

#include "bindings/convert.h"
#include "spec/model_info.h"
#include "tercel/result.h"

// A Result to and from the arrays of Ultralytics' `Results`, by the names of its parts.

namespace tercel::python {

/// The parts that this task has, also if they are empty. Masks are there only if there is one.
nb::dict to_parts(Result result, Task task, const HeadLayout& head);

/// The arrays are dense: float32, but uint8 for masks and int32 for a semantic map. Throws an Error of kind `argument`
/// for parts that do not fit each other, the picture's size or the number of classes.
Result from_parts(const nb::dict& parts, Size size, std::size_t classes, const ImageInfo* geometry);

/// On a picture of this size. `geometry` is that of their result, or null. Masks that a program made itself have none,
/// or one for another canvas, and are taken to be letterboxed, as Ultralytics takes them.
Result from_masks(const Dense<std::uint8_t, 3>& masks, Size size, const ImageInfo* geometry);

}  // namespace tercel::python
