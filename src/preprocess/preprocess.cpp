#include "preprocess/preprocess.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/pixels.h"
#include "preprocess/floats.h"
#include "preprocess/resampler.h"
#include "preprocess/rules.h"

namespace tercel {
namespace {

/// For a picture that already has its size.
class Unscaled final : public Resampler {
 public:
  Unscaled(Image image, Rect window)
      : image_(std::move(image)), window_(window), out_(planes(image_) * pitch(window)) {}

  const std::uint8_t* row(int y) override {
    const std::uint8_t* pixels = image_.row(window_.y + y) + std::ptrdiff_t{window_.x} * image_.channels();
    if (image_.channels() == 1) return pixels;
    kernels::split_planes(pixels, image_.channels(), window_.width, out_.data(), pitch(window_));
    return out_.data();
  }

 private:
  Image image_;
  Rect window_;
  std::vector<std::uint8_t> out_;
};

std::unique_ptr<Resampler> make_resampler(const Image& image, Size resized, Rect window, const Recipe& recipe,
                                          const ImageInfo& geometry) {
  if (resized == image.size()) return std::make_unique<Unscaled>(image, window);
  if (recipe.resampling.filter) return antialiased_resampler(image, resized, window, {*recipe.resampling.filter});
  const Interpolation filter = geometry.interpolation().value_or(Interpolation::bilinear);
  const Arithmetic& arithmetic = recipe.resampling.arithmetic;
  if (filter == Interpolation::bilinear) return bilinear_resampler(image, resized, window);
  const bool cubic = filter == Interpolation::bicubic && arithmetic.antialiases_bicubic;
  if (cubic || filter == Interpolation::bilinear_antialiased) {
    return antialiased_resampler(image, resized, window,
                                 {cubic ? Filter::bicubic : Filter::bilinear, arithmetic.has_16_bit_weights});
  }
  return std::make_unique<Unscaled>(resized_by_opencv(image, resized, filter), window);
}

/// Turns bytes into one channel's elements.
template <class T>
class ChannelWriter {
 public:
  ChannelWriter(const Recipe& recipe, int channel, Size canvas, T* tensor)
      : mean_(recipe.levels.mean.at(channel)),
        deviation_(recipe.levels.deviation.at(channel)),
        step_(recipe.layout == TensorLayout::nhwc ? channel_count(recipe.colors) : 1),
        next_(tensor + std::ptrdiff_t{channel} * (step_ > 1 ? 1 : canvas.width * canvas.height)) {
    for (std::size_t byte = 0; byte < table_.size(); ++byte)
      table_[byte] = element_for<T>(byte, recipe.levels, channel);
    if (recipe.pad_value) padding_ = table_[*recipe.pad_value];
  }

  void pad(std::ptrdiff_t count) {
    if (step_ == 1) {
      next_ = std::fill_n(next_, count, padding_);
      return;
    }
    for (; count > 0; --count, next_ += step_) *next_ = padding_;
  }

  void write(const std::uint8_t* bytes, std::size_t count) {
    if constexpr (std::is_same_v<T, float>) {
      if (step_ == 1) {
        kernels::to_floats(bytes, count, mean_, deviation_, std::exchange(next_, next_ + count));
        return;
      }
    }
    for (std::size_t i = 0; i < count; ++i, next_ += step_) *next_ = table_[bytes[i]];
  }

 private:
  float mean_;
  float deviation_;
  std::ptrdiff_t step_;
  T* next_;
  std::array<T, 256> table_{};
  T padding_{};
};

template <class T>
void write_input(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target) {
  const Size canvas = geometry.size();
  const Footprint footprint(image.size(), geometry);
  const Rect shown = footprint.shown;
  const Rect window = footprint.window();
  const std::unique_ptr<Resampler> resampler = make_resampler(image, footprint.placed.size(), window, recipe, geometry);

  std::vector<ChannelWriter<T>> channels;
  std::vector<std::size_t> plane_starts;
  for (int c = 0; c < channel_count(recipe.colors); ++c) {
    channels.emplace_back(recipe, c, canvas, target.elements<T>().data());
    const int color = channel_offset(recipe.colors, c);  // Swapping red and blue is its own inverse.
    plane_starts.push_back(channel_offset(image.format(), color) * Resampler::pitch(window));
  }

  std::ptrdiff_t gap = std::ptrdiff_t{shown.y} * canvas.width + shown.x;
  for (int y = 0; y < shown.height; ++y, gap = canvas.width - shown.width) {
    const std::uint8_t* planes = resampler->row(y);
    for (std::size_t c = 0; c < channels.size(); ++c) {
      channels[c].pad(gap);
      channels[c].write(planes + plane_starts[c], shown.width);
    }
  }
  for (ChannelWriter<T>& channel : channels) {
    channel.pad(std::ptrdiff_t{canvas.height - shown.bottom()} * canvas.width + canvas.width - shown.right());
  }
}

Image square_view(const Image& image) {
  const Rect square = middle_square(image.size());
  return Image::view(image.row(square.y) + std::ptrdiff_t{square.x} * image.channels(), square.size(), image.format(),
                     image.row_stride());
}

/// Each band is a grey picture to its own plane.
void write_bands(const Image& image, Recipe recipe, const ImageInfo& geometry, const Tensor& target) {
  recipe.colors = PixelFormat::gray;
  for (int band = 0; band < image.channels(); ++band) preprocess(band_of(image, band), recipe, geometry, target[band]);
}

}  // namespace

void check_channels(const Image& image, const Recipe& recipe) {
  const bool has_bands = recipe.colors == PixelFormat::bands || image.format() == PixelFormat::bands;
  if (has_bands && (image.channels() != recipe.channels() || recipe.colors != PixelFormat::bands)) {
    fail(ErrorKind::input, "the picture has {} {}, and the model takes {} {}", image.channels(),
         image.format() == PixelFormat::bands ? "bands" : "channels", recipe.channels(),
         recipe.colors == PixelFormat::bands ? "bands" : "channels of grey or colour");
  }
}

void preprocess(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target) {
  check_channels(image, recipe);
  if (recipe.colors == PixelFormat::bands) return write_bands(image, recipe, geometry, target);
  if (recipe.fit == Fit::square_crop && image.width() != image.height()) {
    const Image square = square_view(image);  // The resize must not see the pixels around it.
    return preprocess(square, recipe, plan_input(recipe, square.size()), target);
  }
  const Image source = recipe.colors == PixelFormat::gray ? to_gray(image, Luma::as_libpng) : image;
  if (resizes_as_floats(recipe, geometry)) return write_resized_floats(source, recipe, geometry, target);
  switch (recipe.type) {
    case ElementType::float32: write_input<float>(source, recipe, geometry, target); break;
    case ElementType::float16: write_input<std::uint16_t>(source, recipe, geometry, target); break;
    case ElementType::uint8: write_input<std::uint8_t>(source, recipe, geometry, target); break;
    default: fail(ErrorKind::model, "a picture cannot be given as {}", to_string(recipe.type));
  }
}

}  // namespace tercel
