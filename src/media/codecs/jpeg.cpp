#include <algorithm>
#include <cstdio>  // jpeglib.h needs FILE.

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/limits.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/codecs/jump.h"
#include "media/codecs/motion_jpeg.h"
#include "media/picture.h"

namespace tercel {
namespace {

constexpr std::string_view kCutShort = "the file is cut short";

/// A compressor or decompressor with its error handling. It must stay where it is.
template <class State>
struct Session {
  State state{};
  jpeg_error_mgr errors{};
  ErrorJump jump;
  bool reached_end = false;

  Session() {
    state.err = jpeg_std_error(&errors);
    state.client_data = this;
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&state)); }

  static Session& of(j_common_ptr common) { return *static_cast<Session*>(common->client_data); }

  static void on_error(j_common_ptr common) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    common->err->format_message(common, message.data());
    of(common).jump.escape(of(common).reached_end ? kCutShort : message.data());
  }

  // libjpeg paints what a cut file lacks in grey, and only warns. A file that lacks just its end marker is whole.
  static void on_message(j_common_ptr common, int /*level*/) {
    Session& session = of(common);
    session.reached_end |= common->err->msg_code == JWRN_JPEG_EOF;
    if (session.reached_end && common->err->msg_code == JWRN_HIT_MARKER) session.jump.escape(kCutShort);
  }
};

using Decompressor = Session<jpeg_decompress_struct>;

void limit_scans(j_common_ptr common) {
  Decompressor& session = Decompressor::of(common);
  if (session.state.input_scan_number > limits::kJpegScans) session.jump.escape("it has too many progressive scans");
}

/// Whether a progressive file has brought the last bit of every coefficient.
bool has_all_scans(const jpeg_decompress_struct& state) {
  for (int component = 0; state.coef_bits != nullptr && component < state.num_components; ++component) {
    if (std::ranges::any_of(state.coef_bits[component], [](int missing_bits) { return missing_bits != 0; }))
      return false;
  }
  return true;
}

Orientation orientation_of(const jpeg_decompress_struct& state) {
  for (jpeg_saved_marker_ptr marker = state.marker_list; marker != nullptr; marker = marker->next) {
    const std::span<const std::uint8_t> data(marker->data, marker->data_length);
    if (as_text(data).starts_with("Exif")) return Orientation::from_exif(data);
  }
  return {};
}

void read_header(Decompressor& session, std::span<const std::uint8_t> bytes) {
  session.jump.guard(ErrorKind::input, [&] {
    jpeg_create_decompress(&session.state);
    jpeg_mem_src(&session.state, bytes.data(), bytes.size());
    jpeg_save_markers(&session.state, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&session.state, TRUE);
  });
}

/// The inks are stored inverted, as Adobe's programs write them. The arithmetic is OpenCV's.
Image cmyk_to_bgr(const Image& inks) {
  Image bgr(inks.size(), PixelFormat::bgr);
  for (int y = 0; y < inks.height(); ++y) {
    const std::uint8_t* ink = inks.row(y);
    std::uint8_t* out = bgr.mutable_row(y);
    for (int x = 0; x < inks.width(); ++x, ink += 4) {
      for (int c = 2; c >= 0; --c) *out++ = static_cast<std::uint8_t>(ink[3] - ((255 - ink[c]) * ink[3] >> 8));
    }
  }
  return bgr;
}

class JpegCodec final : public PictureCodec {
 public:
  std::string version() const override {
    constexpr int kNumber = LIBJPEG_TURBO_VERSION_NUMBER;
    return fmt::format("libjpeg-turbo {}.{}.{}", kNumber / 1'000'000, kNumber / 1000 % 1000, kNumber % 1000);
  }

  Size size(std::span<const std::uint8_t> bytes) const override {
    Decompressor session;
    read_header(session, bytes);
    return orientation_of(session.state).of(checked_size(session.state.image_width, session.state.image_height));
  }

  int count_pages(std::span<const std::uint8_t> bytes) const override { return count_jpeg_frames(bytes); }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat wanted) const override {
    Decompressor session;
    jpeg_decompress_struct& state = session.state;
    jpeg_progress_mgr progress{.progress_monitor = limit_scans};
    read_header(session, bytes);
    state.progress = &progress;

    const bool cmyk = state.num_components == 4;
    if (wanted == PixelFormat::bgra) wanted = PixelFormat::bgr;
    const J_COLOR_SPACE plain = wanted == PixelFormat::gray ? JCS_GRAYSCALE : JCS_EXT_BGR;
    state.out_color_space = cmyk ? JCS_CMYK : plain;
    Image image(checked_size(state.image_width, state.image_height), cmyk ? PixelFormat::rgba : wanted);
    session.jump.guard(ErrorKind::input, [&] {
      jpeg_start_decompress(&state);
      while (state.output_scanline < state.output_height) {
        JSAMPROW row = image.mutable_row(static_cast<int>(state.output_scanline));
        jpeg_read_scanlines(&state, &row, 1);
      }
    });
    if (session.reached_end && !has_all_scans(state)) fail(ErrorKind::input, "{}", kCutShort);
    return {cmyk ? cmyk_to_bgr(image) : image, orientation_of(state)};
  }
};

/// Collects a compressor's output in a string.
struct StringDestination : jpeg_destination_mgr {
  std::string bytes;

  explicit StringDestination(std::size_t expected) : jpeg_destination_mgr{}, bytes(expected, '\0') {
    init_destination = [](j_compress_ptr state) { of(state).continue_at(0); };
    empty_output_buffer = [](j_compress_ptr state) -> boolean {
      const std::size_t used = of(state).bytes.size();
      of(state).bytes.resize(2 * used);
      of(state).continue_at(used);
      return TRUE;
    };
    term_destination = [](j_compress_ptr state) {
      of(state).bytes.resize(of(state).bytes.size() - state->dest->free_in_buffer);
    };
  }

  static StringDestination& of(j_compress_ptr state) { return *static_cast<StringDestination*>(state->dest); }

  void continue_at(std::size_t offset) {
    next_output_byte = reinterpret_cast<JOCTET*>(bytes.data() + offset);
    free_in_buffer = bytes.size() - offset;
  }
};

}  // namespace

const PictureCodec& jpeg_codec() {
  static const JpegCodec codec;
  return codec;
}

std::string encode_jpeg(const Image& image, JpegQuality quality) {
  constexpr std::size_t kHeaderBytes = 1024;
  StringDestination destination(kHeaderBytes + static_cast<std::size_t>(image.width()) * image.height() / 2);
  Session<jpeg_compress_struct> session;
  jpeg_compress_struct& state = session.state;
  session.jump.guard(ErrorKind::output, [&] {
    jpeg_create_compress(&state);
    state.dest = &destination;
    state.image_width = image.width();
    state.image_height = image.height();
    state.input_components = image.channels();
    state.in_color_space = image.format() == PixelFormat::gray ? JCS_GRAYSCALE : JCS_EXT_BGR;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, quality.quality, TRUE);
    if (quality.full_chroma) state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&state, TRUE);
    for (int y = 0; y < image.height(); ++y) {
      auto* row = const_cast<JSAMPROW>(image.row(y));  // Only read, though not declared so.
      jpeg_write_scanlines(&state, &row, 1);
    }
    jpeg_finish_compress(&state);
  });
  return std::move(destination.bytes);
}

}  // namespace tercel
