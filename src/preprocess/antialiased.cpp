#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "preprocess/resampler.h"

namespace tercel {
namespace {

constexpr int kWeightBits = 22;
constexpr std::int32_t kHalf = 1 << (kWeightBits - 1);

std::uint8_t to_byte(std::int32_t sum) { return static_cast<std::uint8_t>(std::min(sum >> kWeightBits, 255)); }

/// The source pixels under a triangle that is as wide as two target pixels, and never narrower than two source pixels.
struct Filter {
  int first = 0;
  std::vector<std::int32_t> weights;

  Filter(int index, int source, int target) {
    const double scale = static_cast<double>(source) / target;
    const double radius = std::max(scale, 1.0);
    const double center = (index + 0.5) * scale;
    first = std::max(static_cast<int>(std::floor(center - radius + 0.5)), 0);
    const int end = std::min(static_cast<int>(std::floor(center + radius + 0.5)), source);

    std::vector<double> heights;
    for (int i = first; i < end; ++i) heights.push_back(std::max(1 - std::abs((i - center + 0.5) * (1 / radius)), 0.0));
    const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
    for (const double height : heights) {
      weights.push_back(static_cast<std::int32_t>(std::floor(height / total * (1 << kWeightBits) + 0.5)));
    }
  }
};

/// Filters along x, rounds to bytes, and filters along y.
class AntialiasedResampler final : public Resampler {
 public:
  AntialiasedResampler(const Image& image, Size resized, Rect window)
      : image_(image), resized_(resized), window_(window), out_(planes(image) * pitch(window)), sums_(out_.size()) {
    for (int x = window.x; x < window.right(); ++x) columns_.emplace_back(x, image.width(), resized.width);
    const int tallest_filter = 2 * (image.height() / resized.height + 2);
    rows_.resize(tallest_filter);
  }

  const std::uint8_t* row(int y) override {
    const Filter filter(window_.y + y, image_.height(), resized_.height);
    std::ranges::fill(sums_, kHalf);
    for (int source_y = filter.first; const std::int32_t weight : filter.weights) {
      std::ranges::transform(sums_, narrowed(source_y++), sums_.begin(),
                             [weight](std::int32_t sum, std::uint8_t value) { return sum + value * weight; });
    }
    std::ranges::transform(sums_, out_.begin(), to_byte);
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
    for (const Filter& filter : columns_) {
      std::array<std::int32_t, kPlanes> sums{};
      const std::uint8_t* pixel = pixels + filter.first * step;
      for (const std::int32_t weight : filter.weights) {
        for (std::size_t c = 0; c < kPlanes; ++c) sums[c] += pixel[c] * weight;
        pixel += step;
      }
      for (std::size_t c = 0; c < kPlanes; ++c) out[c * plane_pitch] = to_byte(sums[c] + kHalf);
      ++out;
    }
  }

  const Image& image_;
  Size resized_;
  Rect window_;
  std::vector<Filter> columns_;
  std::vector<NarrowedRow> rows_;
  std::vector<std::uint8_t> out_;
  std::vector<std::int32_t> sums_;
};

}  // namespace

std::unique_ptr<Resampler> antialiased_resampler(const Image& image, Size resized, Rect window) {
  return std::make_unique<AntialiasedResampler>(image, resized, window);
}

}  // namespace tercel
