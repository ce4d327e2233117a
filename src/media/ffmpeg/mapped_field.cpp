// It goes row by row, in loops that the compiler makes vectors of. swscale takes four times as long over 16-bit RGB.

#include "media/ffmpeg/mapped_field.h"

extern "C" {
#include <libavutil/csp.h>
}

#include <algorithm>
#include <cmath>

namespace tercel::ffmpeg {
namespace {

/// From Y, Cb and Cr to red, green and blue, in place.
void to_rgb(Channels& row, AVColorSpace matrix) {
  const AVLumaCoefficients* stated = matrix == AVCOL_SPC_RGB ? nullptr : av_csp_luma_coeffs_from_avcsp(matrix);
  const AVLumaCoefficients& weights = stated != nullptr ? *stated : *av_csp_luma_coeffs_from_avcsp(AVCOL_SPC_BT470BG);
  const auto red_per_cr = static_cast<float>(2 - 2 * av_q2d(weights.cr));
  const auto blue_per_cb = static_cast<float>(2 - 2 * av_q2d(weights.cb));
  const auto green_per_cr = static_cast<float>(-red_per_cr * av_q2d(weights.cr) / av_q2d(weights.cg));
  const auto green_per_cb = static_cast<float>(-blue_per_cb * av_q2d(weights.cb) / av_q2d(weights.cg));
  auto& [first, second, third] = row;
  for (std::size_t x = 0; x < first.size(); ++x) {
    const float y = first[x];
    const float cb = second[x];
    const float cr = third[x];
    first[x] = y + red_per_cr * cr;
    second[x] = y + green_per_cb * cb + green_per_cr * cr;
    third[x] = y + blue_per_cb * cb;
  }
}

/// To Y of 0 to 1, and Cb and Cr of -0.5 to 0.5. Pixels that share a chroma sample each get it as it is.
void read_row(const AVFrame& ycbcr, Field field, int index, Channels& row) {
  const bool is_full = ycbcr.color_range == AVCOL_RANGE_JPEG;
  for (int plane = 0; plane < 3; ++plane) {
    const float limited_span = plane == 0 ? 219 : 224;  // In 8-bit levels, as is the next.
    const float black = is_full ? 0 : 16;
    const float zero = 256 * (plane == 0 ? black : 128);
    const float scale = 255 / (is_full ? 255 : limited_span) / 65536;
    const auto* samples = reinterpret_cast<const std::uint16_t*>(field.row(ycbcr, plane, index));
    const auto value = [&](std::size_t at) { return (static_cast<float>(samples[at]) - zero) * scale; };
    std::vector<float>& values = row[plane];
    if (plane == 0 || ycbcr.format == AV_PIX_FMT_YUV444P16) {
      for (std::size_t x = 0; x < values.size(); ++x) values[x] = value(x);
    } else {
      for (std::size_t x = 0; x < values.size() / 2; ++x) values[2 * x] = values[2 * x + 1] = value(x);
    }
  }
}

void write_row(const Channels& rgb, std::uint8_t* bgr) {
  std::array<std::uint8_t, 256> levels{};
  const std::size_t width = rgb[0].size();
  for (std::size_t start = 0; start < width; start += levels.size()) {
    const std::size_t count = std::min(levels.size(), width - start);
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const float* signals = &rgb[2 - channel][start];
      for (std::size_t x = 0; x < count; ++x)
        levels[x] = std::clamp(static_cast<int>(signals[x] * 512 + 1) >> 1, 0, 255);
      for (std::size_t x = 0; x < count; ++x) bgr[3 * (start + x) + channel] = levels[x];
    }
  }
}

/// Moves samples on by part of a pixel, with swscale's cubic.
struct Shift {
  static constexpr int kReach = 6;  // Further than any tap lies from its pixel.

  explicit Shift(std::optional<int> in_256ths) {
    constexpr float kSharpness = -0.6F;
    const float source = static_cast<float>(-in_256ths.value_or(0)) / 256;
    first_tap = static_cast<int>(std::floor(source)) - 1;
    for (int tap = 0; tap < 4; ++tap) {
      const float d = std::abs(static_cast<float>(first_tap + tap) - source);
      weights[tap] =
          d < 1 ? ((kSharpness + 2) * d - kSharpness - 3) * d * d + 1 : kSharpness * (d - 1) * (d - 2) * (d - 2);
    }
  }

  void apply(const std::array<const float*, 4>& taps, float* out, int count) const {
    const auto [a, b, c, d] = weights;
    for (int x = 0; x < count; ++x) out[x] = a * taps[0][x] + b * taps[1][x] + c * taps[2][x] + d * taps[3][x];
  }

  int first_tap;
  std::array<float, 4> weights{};
};

}  // namespace

void map_field(const ColorMap& map, const AVFrame& ycbcr, Field field, Siting siting, const AVFrame& bgr) {
  const int width = ycbcr.width;
  const int rows = field.rows_of(ycbcr);
  const Shift across(siting.across);
  const Shift down(siting.down);
  const std::vector<float> blank(width);
  Channels row{blank, blank, blank};
  std::vector<Channels> recent(Shift::kReach + 2, row);  // The mapped rows that the taps can reach.
  const auto mapped = [&](int y) -> Channels& { return recent[std::clamp(y, 0, rows - 1) % recent.size()]; };
  std::vector<float> with_margins(width + 2 * Shift::kReach);
  float* const line = &with_margins[Shift::kReach];

  for (int y = 0, next = 0; y < rows; ++y) {
    for (; next < std::min(y + 3, rows); ++next) {
      read_row(ycbcr, field, next, mapped(next));
      to_rgb(mapped(next), ycbcr.colorspace);
      map.apply(mapped(next));
    }
    row[0] = mapped(y)[0];
    for (int plane = 1; plane < 3; ++plane) {
      const auto above = [&](int tap) { return mapped(y + down.first_tap + tap)[plane].data(); };
      down.apply({above(0), above(1), above(2), above(3)}, line, width);
      std::fill_n(line - Shift::kReach, Shift::kReach, line[0]);
      std::fill_n(line + width, Shift::kReach, line[width - 1]);
      const float* left = line + across.first_tap;
      across.apply({left, left + 1, left + 2, left + 3}, row[plane].data(), width);
    }
    to_rgb(row, ycbcr.colorspace);
    write_row(row, field.row(bgr, 0, y));
  }
}

}  // namespace tercel::ffmpeg
