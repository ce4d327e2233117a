#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include "preprocess/resampler.h"

namespace tercel {
namespace {

double box(double x) { return x > -0.5 && x <= 0.5 ? 1 : 0; }

double triangle(double x) { return std::max(1 - std::abs(x), 0.0); }

/// Keys' kernel, with a = -0.5.
double cubic(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

double sinc(double x) { return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi); }

/// Pillow has the window's two constants as floats.
double hamming(double x) { return std::abs(x) < 1 ? sinc(x) * (0.54F + 0.46F * std::cos(x * std::numbers::pi)) : 0; }

double lanczos(double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; }

struct Kernel {
  double (*height)(double x);
  double radius;
};

Kernel kernel_of(Filter filter) {
  switch (filter) {
    case Filter::bilinear: return {triangle, 1};
    case Filter::hamming: return {hamming, 1};
    case Filter::bicubic: return {cubic, 2};
    case Filter::lanczos: return {lanczos, 3};
    default: return {box, 0.5};
  }
}

/// The source pixel under each target pixel's centre. Pillow adds up the steps, and its rounding decides the ties.
std::vector<int> nearest_pixels(int source, int target) {
  const double step = static_cast<double>(source) / target;
  std::vector<int> pixels(target);
  double center = step / 2;
  for (int& pixel : pixels) {
    pixel = std::min(static_cast<int>(center), source - 1);
    center += step;
  }
  return pixels;
}

/// For each target pixel along one axis, the source pixels under a kernel that widens as the picture shrinks.
class Filters {
 public:
  struct Taps {
    int first = 0;
    std::vector<std::int32_t> weights;
  };

  Filters(int source, int target, AntialiasedFilter kind)
      : source_(source), scale_(static_cast<double>(source) / target), kernel_(kernel_of(kind.shape)) {
    if (kind.shape == Filter::nearest) nearest_ = nearest_pixels(source, target);
    double largest = 0;
    for (int index = 0; kind.short_weights && index < target; ++index)
      largest = std::max(largest, std::ranges::max(shares(index)));
    while (std::lround(std::ldexp(largest, bits_)) > std::numeric_limits<std::int16_t>::max()) --bits_;
  }

  int longest() const { return static_cast<int>(2 * radius()) + 2; }

  Taps operator[](int index) const {
    if (!nearest_.empty()) return {nearest_[index], {1 << bits_}};
    Taps filter{first(index)};
    for (const double share : shares(index))
      filter.weights.push_back(static_cast<std::int32_t>(std::lround(std::ldexp(share, bits_))));
    return filter;
  }

  std::uint8_t to_byte(std::int32_t sum) const {
    return static_cast<std::uint8_t>(std::clamp((sum + (1 << (bits_ - 1))) >> bits_, 0, 255));
  }

 private:
  double radius() const { return std::max(scale_, 1.0) * kernel_.radius; }
  double center(int index) const { return (index + 0.5) * scale_; }
  int first(int index) const { return std::max(static_cast<int>(std::floor(center(index) - radius() + 0.5)), 0); }

  std::vector<double> shares(int index) const {
    const int end = std::min(static_cast<int>(std::floor(center(index) + radius() + 0.5)), source_);
    std::vector<double> heights;
    for (int i = first(index); i < end; ++i) {
      const double x = (i - center(index) + 0.5) * (1 / std::max(scale_, 1.0));
      heights.push_back(kernel_.height(x));
    }
    const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
    for (double& height : heights) height /= total == 0 ? 1 : total;
    return heights;
  }

  int source_;
  double scale_;
  Kernel kernel_;
  std::vector<int> nearest_;  // Empty for any other filter.
  int bits_ = 22;             // Of a weight, after the point.
};

/// Filters along x, rounds to bytes, and filters along y.
class AntialiasedResampler final : public Resampler {
 public:
  AntialiasedResampler(const Image& image, Size resized, Rect window, AntialiasedFilter filter)
      : image_(image),
        across_(image.width(), resized.width, filter),
        down_(image.height(), resized.height, filter),
        window_(window),
        rows_(down_.longest()),
        out_(planes(image) * pitch(window)),
        sums_(out_.size()) {
    for (int x = window.x; x < window.right(); ++x) columns_.push_back(across_[x]);
  }

  const std::uint8_t* row(int y) override {
    const Filters::Taps filter = down_[window_.y + y];
    std::ranges::fill(sums_, 0);
    for (int source_y = filter.first; const std::int32_t weight : filter.weights) {
      std::ranges::transform(sums_, narrowed(source_y++), sums_.begin(),
                             [weight](std::int32_t sum, std::uint8_t value) { return sum + value * weight; });
    }
    std::ranges::transform(sums_, out_.begin(), [this](std::int32_t sum) { return down_.to_byte(sum); });
    return out_.data();
  }

 private:
  struct NarrowedRow {
    int y = -1;
    std::vector<std::uint8_t> planes;
  };

  /// A source row, resized along x. Those under one filter have a slot each, and are kept for the next.
  const std::vector<std::uint8_t>& narrowed(int y) {
    NarrowedRow& row = rows_[y % rows_.size()];
    if (row.y == y) return row.planes;
    row.y = y;
    row.planes.resize(out_.size());
    if (planes(image_) == 1) {
      filter_row<1>(image_.row(y), row.planes.data());
    } else {
      filter_row<3>(image_.row(y), row.planes.data());
    }
    return row.planes;
  }

  template <std::size_t kPlanes>
  void filter_row(const std::uint8_t* pixels, std::uint8_t* out) const {
    const std::ptrdiff_t step = image_.channels();
    const std::size_t plane_pitch = pitch(window_);
    for (const Filters::Taps& filter : columns_) {
      std::array<std::int32_t, kPlanes> sums{};
      const std::uint8_t* pixel = pixels + filter.first * step;
      for (const std::int32_t weight : filter.weights) {
        for (std::size_t c = 0; c < kPlanes; ++c) sums[c] += pixel[c] * weight;
        pixel += step;
      }
      for (std::size_t c = 0; c < kPlanes; ++c) out[c * plane_pitch] = across_.to_byte(sums[c]);
      ++out;
    }
  }

  const Image& image_;
  Filters across_;
  Filters down_;
  Rect window_;
  std::vector<Filters::Taps> columns_;
  std::vector<NarrowedRow> rows_;
  std::vector<std::uint8_t> out_;
  std::vector<std::int32_t> sums_;
};

}  // namespace

std::unique_ptr<Resampler> antialiased_resampler(const Image& image, Size resized, Rect window,
                                                 AntialiasedFilter filter) {
  return std::make_unique<AntialiasedResampler>(image, resized, window, filter);
}

}  // namespace tercel
