#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "base/module.h"
#include "tercel/video_writer.h"

namespace tercel {

/// Turns frames into H.264, one for one, with no frame held back.
class H264Encoder {
 public:
  /// Luma and then both chroma planes, as 4:2:0 with BT.601's matrix and limited range.
  struct Planes {
    std::array<std::uint8_t*, 3> starts;
    std::array<int, 3> strides;
  };

  struct Coded {
    std::string units;  ///< With start codes.
    bool is_key = false;
  };

  // What OpenH264 takes.
  static constexpr int kBlockSide = 16;  ///< In pixels. It is also a frame's shortest side.
  static constexpr int kMostBlocks = 36'864;
  static constexpr int kMostBlocksAlongSide = 543;

  virtual ~H264Encoder() = default;

  /// The parameter sets, with start codes.
  virtual std::string headers() = 0;
  virtual Coded encode(const Planes& frame, bool must_be_key) = 0;
};

/// OpenH264. It is a module of its own, so that a package can carry it and leave FFmpeg to the machine.
class H264Module : public Module {
 public:
  /// The sides are even.
  virtual std::unique_ptr<H264Encoder> create(Size size, const VideoOptions& options) const = 0;
};

inline const H264Module& h264_module() { return load_module<H264Module>({"h264", "OpenH264"}); }

}  // namespace tercel
