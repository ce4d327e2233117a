#include <fmt/core.h>

#include "media/ffmpeg/common.h"
#include "media/ffmpeg/decoder.h"

namespace tercel::ffmpeg {
namespace {

class FfmpegModule final : public VideoModule {
 public:
  FfmpegModule() {
    take_over_log(VideoDecoder::hear);
    avformat_network_init();
  }

  std::string version() const override { return fmt::format("FFmpeg {}", av_version_info()); }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat /*wanted*/) const override {
    return {decode_still(bytes)};
  }

  int count_pages(std::span<const std::uint8_t> bytes) const override { return count_frames(bytes); }

  std::unique_ptr<VideoReader> open(const std::filesystem::path& file) const override { return open_reader(file); }

  std::unique_ptr<StreamReader> connect(Connection connection) const override {
    return open_stream(std::move(connection));
  }

  std::unique_ptr<VideoEncoder> create_mp4(const std::filesystem::path& file, Size size,
                                           const VideoOptions& options) const override {
    return ffmpeg::create_mp4(file, size, options);
  }

  std::unique_ptr<VideoEncoder> create_avi(const std::filesystem::path& file, Size size,
                                           const VideoOptions& options) const override {
    return ffmpeg::create_avi(file, size, options);
  }
};

}  // namespace
}  // namespace tercel::ffmpeg

TERCEL_MODULE(tercel::ffmpeg::FfmpegModule)
