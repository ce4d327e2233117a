#pragma once

#include <string>

#include "tercel/image.h"

namespace tercel {

/// One line of text as a grey picture of its ink, with a little room around it. Any script is shaped and given a font
/// that has it. `size` is the font's, in pixels; text wider than `max_width` is shortened. `family` is tried
/// first. Safe from any thread.
Image letter(const std::string& text, int size, int max_width, const std::string& family = {});

}  // namespace tercel
