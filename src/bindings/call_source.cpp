#include "bindings/call_source.h"

#include "base/error.h"
#include "base/pixels.h"
#include "media/files.h"

namespace tercel::python {
namespace {

struct LentPixels {
  const std::uint8_t* first = nullptr;
  Size size;
  int channels = 3;
  Strides strides;
  bool is_rgb = false;  ///< And not BGR.
};

/// Four channels are bands only for a model that takes bands.
Image to_image(const LentPixels& pixels, const Recipe& recipe) {
  const int channels = pixels.channels;
  if (channels == 1) return Image::from_array(pixels.first, pixels.size, PixelFormat::gray, pixels.strides);
  if (recipe.colors != PixelFormat::bands) {
    if (channels != 3 && channels != 4)
      fail(ErrorKind::argument, "the array has {} channels, and the model takes 1, 3 or 4", channels);
    const auto formats =
        pixels.is_rgb ? std::pair(PixelFormat::rgb, PixelFormat::rgba) : std::pair(PixelFormat::bgr, PixelFormat::bgra);
    return Image::from_array(pixels.first, pixels.size, channels == 3 ? formats.first : formats.second, pixels.strides);
  }
  Image bands = Image::with_bands(pixels.size, channels);
  const auto [row, pixel, channel] = pixels.strides;
  for (int y = 0; y < bands.height(); ++y) {
    std::uint8_t* target = bands.mutable_row(y);
    for (int x = 0; x < bands.width(); ++x) {
      for (int c = 0; c < channels; ++c) *target++ = pixels.first[y * row + x * pixel + c * channel];
    }
  }
  return bands;
}

/// Only to be drawn on and returned. It truncates, as Ultralytics does.
Image to_image(const Tensor& planes, const Recipe& recipe) {
  std::vector<std::uint8_t> levels(planes.count());
  std::ranges::transform(planes.elements<const float>(), levels.begin(), [](float value) {
    return static_cast<std::uint8_t>(value > 0 ? std::min(value, 1.0F) * 255 : 0);
  });
  const Size size{static_cast<int>(planes.shape()[2]), static_cast<int>(planes.shape()[1])};
  const Strides strides{size.width, 1, std::ptrdiff_t{size.width} * size.height};
  return to_image({levels.data(), size, static_cast<int>(planes.shape()[0]), strides, true}, recipe).clone();
}

}  // namespace

CallSource::CallSource(const nb::list& items, std::optional<Planes> planes) : planes_(std::move(planes)) {
  for (const nb::handle item : items) {
    if (nb::isinstance<nb::bytes>(item)) {
      items_.emplace_back(to_string(nb::borrow<nb::bytes>(item)));
    } else if (nb::isinstance<nb::list>(item)) {
      const auto encoded = nb::cast<nb::bytes>(item[0]);
      items_.emplace_back(Bytes(encoded.c_str(), encoded.c_str() + encoded.size()));
    } else {
      items_.emplace_back(
          Lent{nb::cast<PixelArray>(item[0], false), nb::cast<bool>(item[1]), to_string(nb::cast<nb::bytes>(item[2]))});
    }
  }
}

void CallSource::find_files(bool keeps_errors) {
  for (std::size_t item = 0; item < items_.size(); ++item) {
    if (const auto* location = std::get_if<std::string>(&items_[item])) {
      add_location(item, *location, keeps_errors);
      continue;
    }
    auto* bytes = std::get_if<Bytes>(&items_[item]);
    inputs_.push_back(bytes != nullptr ? Input(std::move(*bytes)) : Input(Image()));
    origins_.push_back({item});
  }
}

void CallSource::add_location(std::size_t item, const std::string& location, bool keeps_errors) {
  std::vector<Input> found;
  try {
    found = find_inputs(location, item + 1);
  } catch (const Error&) {
    if (!keeps_errors) throw;
    found = {location};
  }
  for (Input& input : found) {
    const bool is_named =
        found.size() == 1 && (input.name() == location || FileIdentity::of(input.name()) == FileIdentity::of(location));
    origins_.push_back({item, is_named && !input.is_stream()});
    inputs_.push_back(std::move(input));
  }
}

std::vector<Input> CallSource::take_inputs(const Recipe& recipe) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const auto* lent = std::get_if<Lent>(&items_[origins_[i].item]);
    if (lent == nullptr) continue;
    const PixelArray& array = lent->pixels;
    const auto channels = static_cast<int>(std::min<std::size_t>(array.shape(2), INT32_MAX));
    const Strides strides{array.stride(0), array.stride(1), array.stride(2)};
    const LentPixels pixels{array.data(), size_of(array.shape(0), array.shape(1)), channels, strides, lent->is_rgb};
    inputs_[i] = Input(to_image(pixels, recipe), lent->name);
  }
  for (std::int64_t i = 0; planes_ && i < planes().shape()[0]; ++i) {
    inputs_.emplace_back(to_image(planes()[i], recipe));
    origins_.emplace_back();
  }
  return std::move(inputs_);
}

std::vector<std::string> CallSource::locations() const {
  std::vector<std::string> locations;
  for (const auto& item : items_) {
    if (const auto* location = std::get_if<std::string>(&item)) locations.push_back(*location);
  }
  return locations;
}

Tensor CallSource::planes() const {
  if (!planes_) return {};
  return {ElementType::float32,
          {planes_->shape_ptr(), planes_->shape_ptr() + planes_->ndim()},
          const_cast<float*>(planes_->data())};
}

}  // namespace tercel::python
