#include "evaluation/map_files.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "base/pixels.h"
#include "base/tensor.h"
#include "base/text.h"
#include "media/picture.h"
#include "values/value.h"

namespace tercel {
namespace {

/// NumPy's format: a signature, a version, the length of a header that is a Python dict, and the elements.
PixelMap<float> parse_array(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + 4 || !as_text(bytes).starts_with("\x93NUMPY"))
    fail(ErrorKind::input, "this is not a NumPy array");
  const std::size_t header_at = kLengthAt + (bytes[6] == 1 ? 2 : 4);
  const std::string_view text = as_text(bytes).substr(header_at, bytes[kLengthAt] | bytes[kLengthAt + 1] << 8U);
  const Value header = parse_literal(trim(text));
  const auto field = [&](std::string_view key) {
    return header.find(key) != nullptr ? *header.find(key) : Value::none();
  };

  std::vector<int> shape = field("shape").integers(1, INT32_MAX);
  std::erase(shape, 1);
  const std::string type = field("descr").text();
  if (shape.size() != 2 || !is_one_of(type, {"<f2", "<f4", "<f8"}))
    fail(ErrorKind::input, "expected an array of floats, with a height and a width");
  const Size size = checked_size(shape[1], shape[0]);
  const std::span elements = bytes.subspan(header_at + text.size());
  const std::size_t width = type.back() - '0';
  if (elements.size() != width * size.width * size.height) fail(ErrorKind::input, "its length does not fit its shape");

  const Tensor stored(std::array{ElementType::float16, ElementType::float32, ElementType::float64}.at(width / 4),
                      {size.height, size.width});
  std::memcpy(stored.data(), elements.data(), elements.size());
  const Tensor floats = stored.to_float32();
  const std::span values = floats.elements<const float>();
  PixelMap<float> map{size, {values.begin(), values.end()}};
  if (field("fortran_order").boolean()) {
    for (std::size_t i = 0; i < values.size(); ++i)
      map.values[i % size.height * size.width + i / size.height] = values[i];
  }
  return map;
}

}  // namespace

PixelMap<std::uint16_t> read_class_map(const fs::path& png) {
  return concerning(png.string(), ErrorKind::input,
                    [&] { return decode_png_samples(File::open(png, ErrorKind::input).read(limits::kPictureBytes)); });
}

PixelMap<float> read_depth_map(const fs::path& file, double scale) {
  if (file.extension() == ".npy") {
    return concerning(file.string(), ErrorKind::input,
                      [&] { return parse_array(File::open(file, ErrorKind::input).read(limits::kPictureBytes)); });
  }
  const PixelMap<std::uint16_t> stored = read_class_map(file);
  PixelMap<float> map{stored.size};
  for (const std::uint16_t value : stored.values) map.values.push_back(static_cast<float>(value / scale));
  return map;
}

}  // namespace tercel
