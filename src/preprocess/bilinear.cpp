#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "preprocess/resampler.h"

namespace tercel {
namespace {

constexpr int kOne = 2048;  // Weights have 11 bits.

/// A position between two source pixels.
struct Tap {
  int first;   ///< From -1 to the last index.
  int weight;  ///< Of the pixel after `first`.
};

/// The scale is a reciprocal and the position a float because OpenCV's are, and either can move a weight by one.
Tap tap_for(int index, int source, int target) {
  const auto position = static_cast<float>((index + 0.5) * (1 / (static_cast<double>(target) / source)) - 0.5);
  const float first = std::floor(position);
  return {static_cast<int>(first), static_cast<int>(std::lrint((position - first) * kOne))};
}

class BilinearResampler final : public Resampler {
 public:
  BilinearResampler(const Image& image, Size resized, Rect window)
      : image_(image),
        resized_(resized),
        window_(window),
        offsets_(pitch(window)),
        weights_(pitch(window)),
        out_(planes(image) * pitch(window)) {
    for (BlendedRow& row : rows_) row.planes.resize(out_.size());
    // Past either end, all the weight goes to the pixel at that end.
    const int last_pair = std::max(image.width() - 2, 0);
    for (int x = 0; x < window.width; ++x) {
      const Tap tap = tap_for(window.x + x, image.width(), resized.width);
      offsets_[x] = std::clamp(tap.first, 0, last_pair) * image.channels();
      if (tap.first >= 0) weights_[x] = tap.first > last_pair ? kOne : tap.weight;
    }
  }

  const std::uint8_t* row(int y) override {
    const Tap tap = tap_for(window_.y + y, image_.height(), resized_.height);
    // Shrinking skips rows, which the CPU's own prefetcher cannot foresee.
    const int next = tap_for(window_.y + y + 1, image_.height(), resized_.height).first;
    const std::int16_t* upper = blended(tap.first, next);
    const std::int16_t* lower = tap.weight == 0 ? upper : blended(tap.first + 1, next + 1);
    kernels::blend_rows(upper, static_cast<std::int16_t>(kOne - tap.weight), lower,
                        static_cast<std::int16_t>(tap.weight), out_.size(), out_.data());
    return out_.data();
  }

 private:
  struct BlendedRow {
    int y = -1;
    std::vector<std::int16_t> planes;
  };

  /// A source row, resized along x. Neighbours have a slot each, and are kept for the next output row.
  const std::int16_t* blended(int wanted, int upcoming) {
    const int y = std::clamp(wanted, 0, image_.height() - 1);
    BlendedRow& row = rows_[y % 2];
    if (row.y != y)
      blend_columns(image_.row(y), image_.row(std::clamp(upcoming, 0, image_.height() - 1)), row.planes.data());
    row.y = y;
    return row.planes.data();
  }

  void blend_columns(const std::uint8_t* pixels, const std::uint8_t* upcoming, std::int16_t* out) const {
    if (image_.channels() > 1 && image_.width() > 1) {
      kernels::blend_columns(pixels, upcoming, image_.channels(), offsets_.data(), weights_.data(), out,
                             offsets_.size());
      return;
    }
    const int next = image_.width() > 1 ? image_.channels() : 0;
    for (std::size_t c = 0; c < planes(image_); ++c) {
      for (std::size_t x = 0; x < offsets_.size(); ++x) {
        const std::uint8_t* left = pixels + offsets_[x] + c;
        *out++ = static_cast<std::int16_t>((left[0] * (kOne - weights_[x]) + left[next] * weights_[x]) >> 4);
      }
    }
  }

  const Image& image_;
  Size resized_;
  Rect window_;
  std::vector<std::int32_t> offsets_;
  std::vector<std::int32_t> weights_;
  std::array<BlendedRow, 2> rows_;
  std::vector<std::uint8_t> out_;
};

}  // namespace

std::unique_ptr<Resampler> bilinear_resampler(const Image& image, Size resized, Rect window) {
  return std::make_unique<BilinearResampler>(image, resized, window);
}

}  // namespace tercel
