#include "sinks/render/side_by_side.h"

#include <algorithm>
#include <cstring>

#include "sinks/render/lettering.h"

namespace tercel {

Image side_by_side(const std::array<Image, 2>& pictures, const std::array<std::string, 2>& captions) {
  constexpr int kChannels = 3;
  constexpr int kGap = 8;  // Pixels.
  const int width = std::max(pictures[0].width(), pictures[1].width());
  const int font_size = std::max(width / 45, 11);
  const std::array inks{letter(captions[0], font_size, width), letter(captions[1], font_size, width)};
  const int top = std::max(inks[0].height(), inks[1].height());
  Image both({2 * width + kGap, top + std::max(pictures[0].height(), pictures[1].height())}, PixelFormat::bgr);
  std::memset(both.mutable_row(0), 0, both.row_stride() * both.height());
  for (std::size_t side = 0; side < 2; ++side) {
    const std::size_t left = side * (width + kGap) * kChannels;
    for (int y = 0; y < inks[side].height(); ++y) {
      for (int x = 0; x < std::min(inks[side].width(), width) * kChannels; ++x)
        both.mutable_row(y)[left + x] = inks[side].row(y)[x / kChannels];
    }
    for (int y = 0; y < pictures[side].height(); ++y)
      std::copy_n(pictures[side].row(y), pictures[side].width() * kChannels, both.mutable_row(top + y) + left);
  }
  return both;
}

}  // namespace tercel
