#include "media/ffmpeg/block_marks.h"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace tercel::ffmpeg {
namespace {

// A mark lies in the middle of each of the smallest coding tree blocks, beyond the reach of its neighbours' filters.
constexpr int kBlock = 16;
constexpr int kMargin = 4;

/// Read as 16-bit samples, these are in range for any depth above 8.
using Mark = std::array<std::uint8_t, 8>;
constexpr Mark kMark{0xE7, 0x01, 0x5B, 0x00, 0xC2, 0x00, 0x9D, 0x01};

int depth_of(const AVFrame& picture) {
  return av_pix_fmt_desc_get(static_cast<AVPixelFormat>(picture.format))->comp[0].depth;
}

/// Calls `test` with the place of each mark, until it is true.
bool any_place(const AVFrame& picture, auto test) {
  const std::ptrdiff_t sample_bytes = depth_of(picture) > 8 ? 2 : 1;
  for (int y = kMargin; y < picture.height; y += kBlock) {
    std::uint8_t* row = picture.data[0] + std::ptrdiff_t{y} * picture.linesize[0];
    for (int x = kMargin; x + std::ssize(kMark) <= picture.width; x += kBlock) {
      if (test(row + x * sample_bytes)) return true;
    }
  }
  return false;
}

bool holds(const std::uint8_t* place, const Mark& mark) { return std::memcmp(place, mark.data(), mark.size()) == 0; }

}  // namespace

void mark_blocks(AVFrame& picture) {
  any_place(picture, [](std::uint8_t* place) {
    std::ranges::copy(kMark, place);
    return false;
  });
}

bool has_marked_block(const AVFrame& picture) {
  return any_place(picture, [](const std::uint8_t* place) { return holds(place, kMark); });
}

bool is_all_gray(const AVFrame& picture) {
  const int depth = depth_of(picture);
  const unsigned level = 1U << (depth - 1);
  Mark gray{};
  for (std::size_t at = 0; at < gray.size(); ++at) gray[at] = depth > 8 && at % 2 == 1 ? level >> 8U : level;
  return !any_place(picture, [&](const std::uint8_t* place) { return !holds(place, gray); });
}

}  // namespace tercel::ffmpeg
