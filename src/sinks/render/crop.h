#pragma once

#include "tercel/result.h"

namespace tercel {

/// A copy of what a detection shows, as BGR: its box with a margin, or its rotated box turned upright. Empty if the
/// box lies off the picture.
Image crop(const Image& image, const Detection& detection);

}  // namespace tercel
