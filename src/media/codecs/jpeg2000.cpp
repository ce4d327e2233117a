#include <openjpeg.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/handle.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/codec.h"

namespace tercel {
namespace {

using Stream = Handle<opj_stream_t, opj_stream_destroy>;

/// What OpenJPEG takes for a file.
struct MemoryFile {
  std::span<const std::uint8_t> bytes;
  std::size_t position = 0;

  static MemoryFile& of(void* handle) { return *static_cast<MemoryFile*>(handle); }

  static OPJ_SIZE_T read(void* out, OPJ_SIZE_T wanted, void* handle) {
    MemoryFile& file = of(handle);
    const std::size_t count = std::min(wanted, file.bytes.size() - file.position);
    if (count == 0) return static_cast<OPJ_SIZE_T>(-1);
    std::memcpy(out, file.bytes.data() + file.position, count);
    file.position += count;
    return count;
  }

  static OPJ_BOOL seek(OPJ_OFF_T position, void* handle) {
    if (position < 0 || position > std::ssize(of(handle).bytes)) return OPJ_FALSE;
    of(handle).position = position;
    return OPJ_TRUE;
  }

  static OPJ_OFF_T skip(OPJ_OFF_T count, void* handle) {
    return seek(static_cast<OPJ_OFF_T>(of(handle).position) + count, handle) != OPJ_FALSE ? count : -1;
  }

  Stream open() {
    Stream stream(opj_stream_default_create(/*p_is_input=*/OPJ_TRUE));
    opj_stream_set_user_data(stream.get(), this, nullptr);
    opj_stream_set_user_data_length(stream.get(), bytes.size());
    opj_stream_set_read_function(stream.get(), read);
    opj_stream_set_seek_function(stream.get(), seek);
    opj_stream_set_skip_function(stream.get(), skip);
    return stream;
  }
};

/// A component's value at a pixel of the picture, in 8 bits. The component may have fewer samples than the picture.
int sample(const opj_image_comp_t& component, Size size, int x, int y) {
  const std::size_t column = std::uint64_t{component.w} * x / size.width;
  const std::size_t row = std::uint64_t{component.h} * y / size.height;
  std::int64_t value = component.data[row * component.w + column];
  if (component.sgnd != 0) value += std::int64_t{1} << (component.prec - 1);
  return static_cast<int>((value * 256) >> component.prec);
}

std::uint8_t to_byte(double value) { return static_cast<std::uint8_t>(std::clamp(std::round(value), 0.0, 255.0)); }

Image to_image(const opj_image_t& source) {
  const std::span components(source.comps, source.numcomps >= 3 ? 3 : 1);
  if (source.color_space == OPJ_CLRSPC_CMYK || source.color_space == OPJ_CLRSPC_EYCC) {
    fail(ErrorKind::input, "it is in CMYK or e-YCC; save it as RGB");
  }
  if (std::ranges::any_of(components,
                          [](const auto& each) { return each.data == nullptr || each.w == 0 || each.h == 0; })) {
    fail(ErrorKind::input, "a channel has no pixels");
  }

  Image image(checked_size(components[0].w, components[0].h),
              components.size() == 3 ? PixelFormat::rgb : PixelFormat::gray);
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* pixel = image.mutable_row(y);
    for (int x = 0; x < image.width(); ++x, pixel += components.size()) {
      for (std::size_t c = 0; c < components.size(); ++c) {
        pixel[c] = static_cast<std::uint8_t>(sample(components[c], image.size(), x, y));
      }
      if (source.color_space != OPJ_CLRSPC_SYCC || components.size() == 1) continue;
      const int luma = pixel[0];
      const int blue = pixel[1] - 128;
      const int red = pixel[2] - 128;
      pixel[0] = to_byte(luma + 1.402 * red);
      pixel[1] = to_byte(luma - 0.344136 * blue - 0.714136 * red);
      pixel[2] = to_byte(luma + 1.772 * blue);
    }
  }
  return image;
}

class Jpeg2000Codec final : public PictureCodec {
 public:
  std::string version() const override { return fmt::format("OpenJPEG {}", opj_version()); }

  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat /*wanted*/) const override {
    MemoryFile file{bytes};
    const Stream stream = file.open();
    const Handle<opj_codec_t, opj_destroy_codec> codec(
        opj_create_decompress(bytes[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2));
    std::string error;
    const auto keep_first = [](const char* message, void* first) {
      if (static_cast<std::string*>(first)->empty()) *static_cast<std::string*>(first) = trim(message);
    };
    opj_set_error_handler(codec.get(), keep_first, &error);
    const auto check = [&](OPJ_BOOL succeeded) {
      if (succeeded == OPJ_FALSE) fail(ErrorKind::input, "{}", error.empty() ? "it is damaged or cut short" : error);
    };

    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    check(opj_setup_decoder(codec.get(), &parameters));
    opj_image_t* header = nullptr;
    const OPJ_BOOL has_header = opj_read_header(stream.get(), codec.get(), &header);
    const Handle<opj_image_t, opj_image_destroy> picture(header);
    check(has_header);
    checked_size(picture->x1 - picture->x0, picture->y1 - picture->y0);
    if (picture->numcomps > 4) fail(ErrorKind::input, "it has {} channels, and the most is 4", picture->numcomps);
    check(opj_decode(codec.get(), stream.get(), picture.get()));
    return {to_image(*picture)};
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::Jpeg2000Codec)
