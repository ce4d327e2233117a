// A module of its own, since libavdevice links sound and graphics libraries that take long to load.

extern "C" {
#include <libavdevice/avdevice.h>
}

#include <fmt/core.h>

#include "base/module.h"

namespace tercel::ffmpeg {
namespace {

class CameraModule final : public Module {
 public:
  CameraModule() { avdevice_register_all(); }

  std::string version() const override { return fmt::format("FFmpeg {}", av_version_info()); }
};

}  // namespace
}  // namespace tercel::ffmpeg

TERCEL_MODULE(tercel::ffmpeg::CameraModule)
