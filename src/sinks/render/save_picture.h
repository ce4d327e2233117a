#pragma once

#include <filesystem>

#include "media/picture.h"

namespace tercel {

/// As the public `save_picture`, with all of a JPEG's settings.
void write_picture(const Image& picture, const std::filesystem::path& file, JpegQuality quality);

}  // namespace tercel
