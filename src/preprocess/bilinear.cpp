#include <algorithm>
#include <array>
#include <vector>

#include "preprocess/resampler.h"
#include "preprocess/rules.h"

namespace tercel {
namespace {

constexpr int kOne = LinearTap::kOne;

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
    for (int x = 0; x < window.width; ++x) {
      const LinearTap tap = column_tap(window.x + x, image.width(), resized.width);
      offsets_[x] = tap.first * image.channels();
      weights_[x] = tap.weight;
    }
  }

  const std::uint8_t* row(int y) override {
    const LinearTap tap = row_tap(window_.y + y, image_.height(), resized_.height);
    // Shrinking skips rows, which the CPU's own prefetcher cannot foresee.
    const int next = row_tap(window_.y + y + 1, image_.height(), resized_.height).first;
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
