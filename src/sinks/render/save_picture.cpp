#include "sinks/render/save_picture.h"

#include "base/error.h"
#include "base/file.h"
#include "base/pixels.h"
#include "base/text.h"
#include "tercel/output.h"

namespace tercel {

void write_picture(const Image& picture, const fs::path& file, JpegQuality quality) {
  const std::string suffix = lowercase(file.extension().string());
  if (!is_one_of(suffix, {".jpg", ".jpeg", ".png"}))
    fail(ErrorKind::argument, "{}: a picture is saved as .jpg or .png", file.string());
  if (picture.empty()) fail(ErrorKind::argument, "{}: the picture has no pixels", file.string());
  const bool is_plain = picture.format() == PixelFormat::bgr || picture.format() == PixelFormat::gray;
  const Image plain = is_plain ? picture : copy_as_bgr(picture);
  const std::string bytes = suffix == ".png" ? encode_png(plain) : encode_jpeg(plain, quality);
  make_folders(fs::absolute(file).parent_path());
  concerning(file.string(), ErrorKind::output, [&] { write_atomically(file, bytes); });
}

void save_picture(const Image& picture, const fs::path& file, int quality) {
  write_picture(picture, file, {in_range("quality", quality, kQualities)});
}

}  // namespace tercel
