#pragma once

#include <cstdint>
#include <span>

namespace tercel {

/// The frames of raw Motion JPEG, which is JPEGs one after another. The last may be cut short. 1 for a photo, also if
/// it carries further JPEGs: other views, a preview, a gain map or a depth map.
int count_jpeg_frames(std::span<const std::uint8_t> bytes);

}  // namespace tercel
