#include "cuda/kernels/letterbox.h"

#include <algorithm>
#include <bit>

#include "base/pixels.h"
#include "cuda/processor.h"
#include "preprocess/rules.h"

namespace tercel::cuda {
namespace {

Pair pair_of(std::size_t first, std::size_t second, int weight) {
  return {{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second)}, {LinearTap::kOne - weight, weight}};
}

LevelTable level_table(const Recipe& recipe, int channel) {
  const auto bits = [&](std::uint8_t byte) -> std::uint32_t {
    if (recipe.type == ElementType::float16) return element_for<std::uint16_t>(byte, recipe.levels, channel);
    if (recipe.type == ElementType::uint8) return byte;
    return std::bit_cast<std::uint32_t>(element_for<float>(byte, recipe.levels, channel));
  };
  LevelTable table{};
  for (std::size_t byte = 0; byte + 1 < table.size(); ++byte) table[byte] = bits(byte);
  if (recipe.pad_value) table.back() = table[*recipe.pad_value];
  return table;
}

/// The rows of a picture that a resize reads. Shrinking skips many, which then need not go up: two in three at 1080p.
class RowsRead {
 public:
  RowsRead(const Image& image, const Footprint& footprint)
      : bytes_per_row_(static_cast<std::size_t>(image.width()) * image.channels()) {
    const Rect window = footprint.window();
    const auto offset_of = [&](int wanted) {
      return place_of(std::clamp(wanted, 0, image.height() - 1)) * bytes_per_row_;
    };
    for (int y = window.y; y < window.bottom(); ++y) {
      const LinearTap tap = row_tap(y, image.height(), footprint.placed.height);
      const std::size_t upper = offset_of(tap.first);
      pairs_.push_back(pair_of(upper, tap.weight == 0 ? upper : offset_of(tap.first + 1), tap.weight));
    }
  }

  std::span<const Pair> pairs() const { return pairs_; }
  std::size_t byte_size() const { return rows_.size() * bytes_per_row_; }

  void copy(const Image& image, std::uint8_t* to) const {
    for (const int y : rows_) to = std::copy_n(image.row(y), bytes_per_row_, to);
  }

 private:
  /// Rows are asked for from the top, so one that is known is among the last two.
  std::size_t place_of(int y) {
    if (rows_.empty() || rows_.back() < y) rows_.push_back(y);
    return rows_.size() - (rows_.back() == y ? 1 : 2);
  }

  std::size_t bytes_per_row_;
  std::vector<int> rows_;
  std::vector<Pair> pairs_;
};

std::vector<Pair> column_pairs(const Image& image, const Footprint& footprint) {
  const Rect window = footprint.window();
  const std::size_t step = image.channels();
  std::vector<Pair> pairs(window.width);
  for (int x = 0; x < window.width; ++x) {
    const LinearTap tap = column_tap(window.x + x, image.width(), footprint.placed.width);
    pairs[x] = pair_of(tap.first * step, std::min(tap.first + 1, image.width() - 1) * step, tap.weight);
  }
  return pairs;
}

}  // namespace

void Processor::letterbox(const Image& image, const Recipe& recipe, const ImageInfo& geometry, const Tensor& target) {
  const Footprint footprint(image.size(), geometry);
  const RowsRead rows(image, footprint);
  const std::vector<Pair> columns = column_pairs(image, footprint);
  const auto channels = static_cast<std::uint32_t>(recipe.channels());
  std::array<LevelTable, 3> levels{};
  std::array<std::uint32_t, 3> sources{};
  for (int c = 0; c < recipe.channels(); ++c) {
    levels.at(c) = level_table(recipe, c);
    sources.at(c) = channel_offset(image.format(), channel_offset(recipe.colors, c));
  }

  Parcel parcel(up_, rows.byte_size() + rows.pairs().size_bytes() + std::span(columns).size_bytes() + sizeof levels +
                         4 * Parcel::kAlignment);
  const Parcel::Part pixels = parcel.add<std::uint8_t>(rows.byte_size());
  rows.copy(image, pixels.host.data());
  const Size canvas = geometry.size();
  const auto area = static_cast<std::uint32_t>(canvas.width * canvas.height);
  const bool is_planar = recipe.layout == TensorLayout::nchw;
  const Letterbox kernel{.pixels = pixels.device,
                         .columns = parcel.add<Pair>(columns),
                         .rows = parcel.add(rows.pairs()),
                         .levels = parcel.add<LevelTable>(levels),
                         .shown = footprint.shown,
                         .canvas = canvas,
                         .channels = channels,
                         .sources = sources,
                         .pixel_step = is_planar ? 1 : channels,
                         .channel_step = is_planar ? area : 1,
                         .element_bytes = static_cast<std::uint32_t>(element_size(recipe.type)),
                         .target = target.data()};
  parcel.send(stream_);
  stream_.launch(kernel, area);
}

}  // namespace tercel::cuda
