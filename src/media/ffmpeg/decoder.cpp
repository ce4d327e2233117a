#include "media/ffmpeg/decoder.h"

#include <algorithm>

#include "base/text.h"
#include "media/ffmpeg/block_marks.h"

namespace tercel::ffmpeg {
namespace {

// Not every error in the log will do. Many cameras cause one with each frame, over metadata that no pixel depends on.
bool tells_of_broken_data(const LogEntry& entry) {
  return entry.starts_with_any({
      // H.264, and the decoders that share its concealment: MPEG-1, 2 and 4, H.263, WMV and VC-1.
      "concealing ",
      "error while decoding MB",
      "decode_slice_header error",
      "Error splitting the input",
      // H.265.
      "Error parsing NAL unit",
      "First slice in a frame missing",
      "Two slices reporting",
      "The cu_qp_delta",
      "CABAC_MAX_BIN",
      "mismatching checksum",
      // JPEG.
      "overread %d",
      "error y=",
      "error dc",
      "error count",
      "ZRL overflow",
      "bitstream end in",
      "bitstream truncated",
      "decode_sos:",
      "component %d is incomplete",
  });
}

/// From FFmpeg 7, the H.265 decoder passes over a unit that it cannot decode. Those of the lower types are slices.
bool tells_of_skipped_slice(const LogEntry& entry) {
  constexpr int kFirstOtherType = 32;
  if (!entry.starts_with_any({"Skipping invalid undecodable NALU"})) return false;
  const std::string text = entry.text();
  return parse_number<int>(trim(std::string_view(text).substr(text.find(':') + 1))) < kFirstOtherType;
}

bool tells_of_missing_frame(const LogEntry& entry) {
  return entry.starts_with_any({"Frame num gap", "illegal short term buffer state", "Could not find ref with POC",
                                "warning: first frame is no keyframe"});
}

/// The H.265 decoder does so when damage has filled its list of reference pictures. dav1d does so now and then, when
/// one of its threads finds that a frame depends on a broken one.
bool blames_memory_for_damage(AVCodecID codec) { return codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_AV1; }

// FFmpeg 6.1 has new ways to trace a frame to its packet, and to flag a key frame. FFmpeg 7 dropped the old ones.
#ifdef AV_FRAME_FLAG_KEY
void number_packet(AVCodecContext& /*context*/, AVPacket& packet, std::int64_t number) {
  packet.opaque = reinterpret_cast<void*>(number);
}
std::int64_t packet_number(const AVFrame& frame) { return reinterpret_cast<std::int64_t>(frame.opaque); }
bool is_key(const AVFrame& frame) { return (frame.flags & AV_FRAME_FLAG_KEY) != 0; }
#else
void number_packet(AVCodecContext& context, AVPacket& /*packet*/, std::int64_t number) {
  context.reordered_opaque = number;
}
std::int64_t packet_number(const AVFrame& frame) { return frame.reordered_opaque; }
bool is_key(const AVFrame& frame) { return frame.key_frame != 0; }
#endif

}  // namespace

bool tells_of_loss(const LogEntry& entry) {
  return entry.starts_with_any({
      "RTP: missed",
      "RTP: PT=%02x: bad cseq",
      // Matroska, which goes on at the next cluster.
      "0x00 at pos",
      "Element at 0x",
      "Element with ID 0x",
      "Invalid element",
      "Invalid length 0x",
      "Invalid track number",
      "Length %d indicated",
      "Unknown element",
      "Unknown-sized element",
      "Found unknown-length element with ID",
      // Ogg and ASF.
      "CRC mismatch!",
      "ff asf bad header",
      "packet fragment position invalid",
      "freeing incomplete packet",
  });
}

VideoDecoder::VideoDecoder(const AVStream& stream, int threads, bool is_live)
    : is_live_(is_live),
      context_(create_decoder(*stream.codecpar)),
      units_(NalUnits::of(*stream.codecpar)),
      mastering_display_(mastering_display_of(stream)) {
  context_->thread_count = threads;
  context_->get_buffer2 = allocate_picture;
  if (context_->codec_id == AV_CODEC_ID_HEVC) {
    context_->err_recognition |= AV_EF_CRCCHECK;      // An encoder may send a checksum of each picture.
    context_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;  // Or FFmpeg 8 drops what lacks a reference, before it is judged.
  }
#ifdef AV_FRAME_FLAG_KEY
  context_->flags |= AV_CODEC_FLAG_COPY_OPAQUE;
#elif LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  context_->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
  check(avcodec_open2(context_.get(), nullptr, nullptr), ErrorKind::input);
  if (is_live) damage_ = Damage{};
}

// Each of FFmpeg's threads has a copy of the context, whose `opaque` is the record of the packet that it works on.
void VideoDecoder::hear(const LogEntry& entry) {
  const auto* context = static_cast<const AVCodecContext*>(entry.sender());
  if (context == nullptr || context->av_class != avcodec_get_class()) return;
  if (context->get_buffer2 != allocate_picture || context->opaque == nullptr) return;
  Record& record = *static_cast<Record*>(context->opaque);
  if (tells_of_broken_data(entry) || tells_of_skipped_slice(entry)) record.is_broken = true;
  if (tells_of_missing_frame(entry)) record.is_orphan = true;
  if (entry.starts_with_any({"reference picture missing during reorder"})) record.lacks_reference = true;
}

int VideoDecoder::allocate_picture(AVCodecContext* context, AVFrame* picture, int flags) {
  const int status = avcodec_default_get_buffer2(context, picture, flags);
  if (status < 0 || context->codec_id != AV_CODEC_ID_HEVC) return status;
  try {
    mark_blocks(*picture);
    Frame shared(allocated(av_frame_clone(picture)));
    static_cast<Record*>(context->opaque)->pictures.push_back(std::move(shared));
    return 0;
  } catch (const std::bad_alloc&) {
    av_frame_unref(picture);
    return AVERROR(ENOMEM);
  }
}

int VideoDecoder::send(AVPacket* packet, bool is_suspect) {
  if (packet != nullptr) {
    const bool is_key_packet = (packet->flags & AV_PKT_FLAG_KEY) != 0;
    // H.264 may refresh the picture strip by strip, with no key frame. A fresh decoder waits until that is done.
    if (is_live_ && is_key_packet && damage_ && !is_fresh_ && context_->codec_id == AV_CODEC_ID_H264) {
      avcodec_flush_buffers(context_.get());
      review_through(sent_ - 1);
      is_fresh_ = true;
    }
    review_through(sent_ - kRecords);
    Record& record = record_of(sent_);
    record.is_broken = is_suspect;
    record.is_orphan = false;
    record.lacks_reference = false;
    if (is_key_packet) key_time_ = packet->pts;
    record.may_lead = packet->pts == AV_NOPTS_VALUE || packet->pts <= key_time_;
    record.is_key = is_key_packet;
    record.is_hidden = (packet->flags & AV_PKT_FLAG_DISCARD) != 0;
    read_units(*packet, record);
    context_->opaque = &record;
    number_packet(*context_, *packet, sent_++);
  }
  const int status = avcodec_send_packet(context_.get(), packet);
  note_failure(status);
  return status;
}

void VideoDecoder::read_units(const AVPacket& packet, Record& record) const {
  record.mastering_display.reset();
  if (!units_) return;
  for (const std::string_view unit : units_->split(packet)) {
    if (units_->has_hole(unit)) record.is_broken = true;
    if (context_->codec_id == AV_CODEC_ID_H264 && !record.mastering_display)
      record.mastering_display = mastering_display_in_h264(unit);
  }
}

int VideoDecoder::receive(AVFrame& frame) {
  const int status = avcodec_receive_frame(context_.get(), &frame);
  note_failure(status);
  if (status >= 0) {
    const std::int64_t number =
        std::clamp(packet_number(frame), std::max<std::int64_t>(sent_ - kRecords, 0), sent_ - 1);
    judge(frame, number);
    attach(record_of(number).mastering_display, frame);
    attach(mastering_display_, frame);
  } else if (status == AVERROR_EOF) {
    review_through(sent_ - 1);
    end_damage();
  }
  return status;
}

void VideoDecoder::note_failure(int status) {
  if (status == AVERROR(ENOMEM) && !blames_memory_for_damage(context_->codec_id)) throw std::bad_alloc();
  if (status >= 0 || status == AVERROR(EAGAIN) || status == AVERROR_EOF || sent_ == 0) return;
  // The H.264 decoder also fails on a packet that holds only metadata, and logs what is real damage.
  if (context_->codec_id == AV_CODEC_ID_H264) return;
  const int packets_under_way = context_->active_thread_type == FF_THREAD_FRAME ? context_->thread_count : 1;
  record_of(std::min(std::max(sent_ - packets_under_way, reviewed_), sent_ - 1)).is_broken = true;
}

/// Takes in what has become known of the packets up to this one, which FFmpeg must be done with.
void VideoDecoder::review_through(std::int64_t number) {
  for (; reviewed_ <= number; ++reviewed_) {
    Record& record = record_of(reviewed_);
    for (const Frame& picture : record.pictures) {
      if (picture != record.pictures.front() && is_all_gray(*picture)) record.is_orphan = true;
    }
    if (!record.pictures.empty() && has_marked_block(*record.pictures.front())) record.is_broken = true;
    record.pictures.clear();
    if (record.lacks_reference && !record.may_lead) record.is_orphan = true;

    if (!damage_ && (record.is_broken || record.is_orphan)) damage_ = Damage{.start = reviewed_};
    if (record.is_key) is_refresh_sound_ = true;
    if (record.is_broken || (record.is_orphan && !record.is_key)) is_refresh_sound_ = false;
    if (record.is_hidden && record.is_key && !record.is_broken) damage_.reset();
  }
}

// A frame can depend only on packets that were sent before its own. Those that are shown before a key frame may still
// depend on older ones, so damage ends when the key frame comes out, and not when it goes in.
void VideoDecoder::judge(const AVFrame& frame, std::int64_t number) {
  Record& record = record_of(number);
  // The second field may have come in a packet of its own.
  const bool lacks_field = is_interlaced(frame) && number + 1 < sent_ && record_of(number + 1).is_broken;
  const bool is_flagged = frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
  if (is_flagged || lacks_field || record.lacks_reference) record.is_broken = true;
  review_through(number);
  if (record.is_broken && (!damage_ || damage_->start > number)) damage_ = Damage{.start = number};

  if (damage_ && number >= damage_->start) {
    ++damage_->frames_out;
    const bool is_predicted = frame.pict_type == AV_PICTURE_TYPE_P || frame.pict_type == AV_PICTURE_TYPE_B;
    const bool is_refreshed = is_live_ && context_->codec_id == AV_CODEC_ID_H264 && is_fresh_ && is_refresh_sound_;
    if (!record.is_broken && (is_key(frame) || (record.is_key && !is_predicted) || is_refreshed)) end_damage();
  }
  is_fresh_ = false;
  is_sound_ = !damage_ || number < damage_->start;
}

void VideoDecoder::end_damage() {
  if (damage_) withheld_ += std::max<std::int64_t>(reviewed_ - damage_->start - damage_->frames_out, 0);
  damage_.reset();
}

}  // namespace tercel::ffmpeg
