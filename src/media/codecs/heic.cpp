#include <libheif/heif.h>

#include <algorithm>

#include "base/error.h"
#include "base/handle.h"
#include "base/pixels.h"
#include "base/text.h"
#include "media/codec.h"

namespace tercel {
namespace {

void check(const heif_error& error) {
  if (error.code != heif_error_Ok) fail(ErrorKind::input, "{}", trim(error.message));
}

Handle<heif_context, heif_context_free> parse(std::span<const std::uint8_t> bytes) {
  Handle<heif_context, heif_context_free> file(heif_context_alloc());
  check(heif_context_read_from_memory_without_copy(file.get(), bytes.data(), bytes.size(), nullptr));
  return file;
}

class HeicCodec final : public PictureCodec {
 public:
  HeicCodec() { check(heif_init(nullptr)); }

  std::string version() const override { return fmt::format("libheif {}", heif_get_version()); }

  int count_pages(std::span<const std::uint8_t> bytes) const override {
    return std::max(heif_context_get_number_of_top_level_images(parse(bytes).get()), 1);
  }

  // libheif applies the file's own rotation and mirror, of which an EXIF tag is only a copy.
  StoredPicture decode(std::span<const std::uint8_t> bytes, PixelFormat /*wanted*/) const override {
    const Handle<heif_context, heif_context_free> file = parse(bytes);
    heif_image_handle* found = nullptr;
    check(heif_context_get_primary_image_handle(file.get(), &found));
    const Handle<heif_image_handle, heif_image_handle_release> primary(found);
    checked_size(heif_image_handle_get_width(found), heif_image_handle_get_height(found));

    const Handle<heif_decoding_options, heif_decoding_options_free> options(heif_decoding_options_alloc());
    options->convert_hdr_to_8bit = 1;
    heif_image* decoded = nullptr;
    check(heif_decode_image(found, &decoded, heif_colorspace_RGB, heif_chroma_interleaved_RGB, options.get()));
    const Handle<heif_image, heif_image_release> picture(decoded);

    int stride = 0;
    const std::uint8_t* pixels = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    const Size size = checked_size(heif_image_get_width(decoded, heif_channel_interleaved),
                                   heif_image_get_height(decoded, heif_channel_interleaved));
    return {copy_as_bgr(Image::view(pixels, size, PixelFormat::rgb, stride))};
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::HeicCodec)
