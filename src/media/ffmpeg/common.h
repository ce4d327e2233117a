#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "base/handle.h"
#include "media/video.h"
#include "tercel/error.h"

namespace tercel::ffmpeg {

using Container = Handle<AVFormatContext, avformat_close_input>;
using Decoder = Handle<AVCodecContext, avcodec_free_context>;
using Frame = Handle<AVFrame, av_frame_free>;
using Packet = Handle<AVPacket, av_packet_free>;
using Parameters = Handle<AVCodecParameters, avcodec_parameters_free>;

std::string describe(int status);

/// Returns a status that is not negative, and throws the meaning of one that is.
int check(int status, ErrorKind kind);

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

/// FFmpeg's name for a local file, whatever characters the path holds.
std::string file_url(const std::filesystem::path& file);

/// Raw Motion JPEG, which FFmpeg would take for one picture. Null for any other file.
const AVInputFormat* format_to_force(const std::filesystem::path& file);

/// Only one that holds its own frames, and opens no other file.
Container open_container(const std::filesystem::path& file);

/// As av_read_frame.
int read_packet(AVFormatContext& container, AVPacket& packet);

/// Learns what the header left unsaid, by decoding frames within the limit of pixels. Returns FFmpeg's status.
int probe_streams(AVFormatContext& container);

/// The first, not counting cover art. Throws if there is none.
AVStream* video_stream(AVFormatContext& container);
/// Null if it has none of this type.
const std::uint8_t* side_data_of(const AVStream& stream, AVPacketSideDataType type);
Orientation orientation_of(const AVStream& stream);
/// Of the upright frame.
double pixel_aspect_of(AVFormatContext& container, AVStream& stream, AVFrame& frame);

/// Not yet open. It keeps to the limit of pixels.
Decoder create_decoder(const AVCodecParameters& stream);

bool is_interlaced(const AVFrame& frame);
/// Refuses a frame that `to_bgr` would give the wrong colours.
void check_colors(const AVFrame& frame);
/// As an ordinary display shows it. From any thread.
Image to_bgr(const AVFrame& frame);

std::unique_ptr<VideoReader> open_reader(const std::filesystem::path& file);
std::unique_ptr<StreamReader> open_stream(Connection connection);
std::unique_ptr<VideoEncoder> create_mp4(const std::filesystem::path& file, Size size, const VideoOptions& options);
std::unique_ptr<VideoEncoder> create_avi(const std::filesystem::path& file, Size size, const VideoOptions& options);
Image decode_still(std::span<const std::uint8_t> bytes);
/// Of a GIF. Any other still has one.
int count_frames(std::span<const std::uint8_t> bytes);

}  // namespace tercel::ffmpeg
