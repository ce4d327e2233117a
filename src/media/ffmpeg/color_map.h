#pragma once

extern "C" {
#include <libavutil/frame.h>
}

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace tercel::ffmpeg {

/// One row of pixels, channel by channel.
using Channels = std::array<std::vector<float>, 3>;

/// What a frame's red, green and blue stand for.
struct ColorSpace {
  AVColorPrimaries primaries = AVCOL_PRI_BT709;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_BT709;
  double black = 0;  ///< Of the display that it was made on, in cd/m².
  double white = 0;
  bool is_graded_by_scene = false;  ///< As HDR10+ is.

  /// Nothing for a frame whose colours an ordinary display shows as they are.
  static std::optional<ColorSpace> needing_a_map(const AVFrame& frame);

  friend bool operator==(const ColorSpace&, const ColorSpace&) = default;
};

/// Takes HDR and wide-gamut colours to those of an ordinary display, as FFmpeg does from release 8, and so OpenCV 5.
/// What that display can show keeps its light and colour, with white at 203 cd/m². The rest is clipped at its own hue.
class ColorMap {
 public:
  /// From any thread. The latest few are kept, since one takes as long to make as several frames do to convert.
  static std::shared_ptr<const ColorMap> of(const ColorSpace& source);

  explicit ColorMap(const ColorSpace& source);

  /// From the source's red, green and blue, of 0 to 1, to the display's Y, Cb and Cr by BT.601, in place. Y is then
  /// of 0 to 1, and the others of -0.5 to 0.5.
  void apply(Channels& row) const;

 private:
  ColorSpace source_;
  std::vector<std::uint64_t> nodes_;  // A lattice over the source's cube, in which red runs fastest.
};

}  // namespace tercel::ffmpeg
