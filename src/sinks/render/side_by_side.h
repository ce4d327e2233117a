#pragma once

#include <array>
#include <string>

#include "tercel/image.h"

namespace tercel {

/// Two BGR pictures next to each other, each under its caption.
Image side_by_side(const std::array<Image, 2>& pictures, const std::array<std::string, 2>& captions);

}  // namespace tercel
