#pragma once

#include "tercel/image.h"

namespace tercel {

/// Lays a picture with alpha on white if what shows of it is dark, and otherwise on black. So letters that are drawn
/// in alpha alone stay legible. Any other picture is returned as it is.
Image on_contrasting_background(const Image& image);

}  // namespace tercel
