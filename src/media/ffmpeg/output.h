#pragma once

#include <string_view>

#include "media/ffmpeg/common.h"

namespace tercel::ffmpeg {

/// A container that is being written. Errors are of kind `output`.
class Output {
 public:
  Output(const std::filesystem::path& file, const char* format);

  AVStream& add_stream(const AVCodecParameters& parameters, AVRational time_base);
  AVStream& add_video(AVCodecID codec, Size size, const VideoOptions& options, AVRational time_base);
  /// Writes the header. `options` are the muxer's, as in "a=1:b=2". The streams' time bases may then be others.
  void start(const char* options = "");
  /// Takes the packet's content. Its times are in `time_base`.
  void write(AVPacket& packet, AVRational time_base, const AVStream& stream);
  void finish();

 private:
  static void close(AVFormatContext* container);

  Handle<AVFormatContext, close> container_;
};

Packet packet_of(std::string_view bytes);

}  // namespace tercel::ffmpeg
