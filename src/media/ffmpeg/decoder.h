#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "media/ffmpeg/common.h"
#include "media/ffmpeg/log.h"
#include "media/ffmpeg/mastering_display.h"
#include "media/ffmpeg/nal_units.h"

namespace tercel::ffmpeg {

/// Decodes a video, and tells which frames are sound: none is, from a loss or damage until the next sound key frame.
/// The verdicts do not depend on the number of threads. It must stay where it is.
class VideoDecoder {
 public:
  /// `threads` of 0 lets FFmpeg choose. With `is_live`, it takes nothing for sound before a key frame, and starts
  /// afresh after damage.
  VideoDecoder(const AVStream& stream, int threads, bool is_live);
  VideoDecoder(const VideoDecoder&) = delete;
  VideoDecoder& operator=(const VideoDecoder&) = delete;

  /// As avcodec_send_packet. `is_suspect` if it was damaged on its way.
  int send(AVPacket* packet, bool is_suspect = false);
  /// As avcodec_receive_frame.
  int receive(AVFrame& frame);

  /// Of the frame that was received last.
  bool is_sound() const { return is_sound_; }
  /// The frames that damage has kept from coming out at all, since this was last asked.
  std::int64_t take_withheld() { return std::exchange(withheld_, 0); }

  /// For `take_over_log`.
  static void hear(const LogEntry& entry);

 private:
  /// What is known of a packet. FFmpeg's threads write to it until its frame, or a later packet's, comes out.
  struct Record {
    std::atomic<bool> is_broken = false;        // Its own data is damaged.
    std::atomic<bool> is_orphan = false;        // It follows a frame that is missing, which does a key frame no harm.
    std::atomic<bool> lacks_reference = false;  // Harmless if its frame, which leads a key frame, never comes out.
    bool may_lead = false;
    bool is_key = false;
    bool is_hidden = false;       // It is decoded only for the sake of others, as before the start of a trimmed MP4.
    std::vector<Frame> pictures;  // Of H.265: those that were allocated for it, with marks.
    MasteringDisplay mastering_display;
  };

  /// From the first packet that is not sound.
  struct Damage {
    std::int64_t start = 0;
    std::int64_t frames_out = 0;
  };

  static constexpr std::int64_t kRecords = 64;  // More than the packets that threads and reordering hold back.

  static int allocate_picture(AVCodecContext* context, AVFrame* picture, int flags);

  Record& record_of(std::int64_t number) { return records_[number % kRecords]; }
  void read_units(const AVPacket& packet, Record& record) const;
  void note_failure(int status);
  void review_through(std::int64_t number);
  void judge(const AVFrame& frame, std::int64_t number);
  void end_damage();

  bool is_live_;
  std::array<Record, kRecords> records_;
  Decoder context_;  // After the records, which its threads use.
  std::int64_t sent_ = 0;
  std::int64_t key_time_ = AV_NOPTS_VALUE;  // Of the latest key packet.
  std::int64_t reviewed_ = 0;
  std::optional<Damage> damage_;
  std::int64_t withheld_ = 0;
  bool is_fresh_ = true;           // No frame has come out since the decoder started, or started afresh.
  bool is_refresh_sound_ = false;  // Nothing has gone wrong since the latest key packet.
  bool is_sound_ = false;
  std::optional<NalUnits> units_;
  MasteringDisplay mastering_display_;
};

/// Whether a demuxer says that it has skipped part of its input, or that packets were lost on the way.
bool tells_of_loss(const LogEntry& entry);

}  // namespace tercel::ffmpeg
