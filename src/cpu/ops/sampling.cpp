// The operators that read a map between its pixels, at places that an input gives.

#include <cmath>

#include "cpu/ops/operators.h"
#include "cpu/ops/resize.h"

namespace tercel::cpu {
namespace {

/// The pixels of a plane that make up one sample.
class Sample {
 public:
  void add(Extent pixel, float weight) { taps_[count_++] = {pixel, weight}; }

  float of(const float* plane) const {
    float sum = 0;
    for (const auto& [pixel, weight] : std::span(taps_).first(count_)) sum += weight * plane[pixel];
    return sum;
  }

 private:
  std::array<std::pair<std::int32_t, float>, 16> taps_;
  std::size_t count_ = 0;
};

const Shape& sampled_shape(const Operands& in) {
  const Shape& shape = in.floats(0).shape();
  require(shape.size() == 4 && in[0].count() > 0 && std::in_range<std::int32_t>(count_of(shape, 2)),
          "its input is not a map");
  return shape;
}

/// One axis of a GridSample.
class GridAxis {
 public:
  GridAxis(const Node& node, Extent size)
      : size_(static_cast<float>(size)), aligns_(node.integer("align_corners", 0) != 0) {
    const std::string mode = node.text("mode", "linear");
    const std::string padding = node.text("padding_mode", "zeros");
    if (mode != "nearest") taps = mode.ends_with("cubic") ? 4 : 2;
    reflects_ = padding == "reflection";
    pads_with_zeros_ = padding == "zeros";
  }

  int taps = 1;

  /// The pixels around a place from -1 to 1, and their weights. A pixel in a padding of zeros is -1.
  void locate(float unit, std::array<Extent, 4>& pixels, std::array<float, 4>& weights) const {
    float place = aligns_ ? (unit + 1) / 2 * (size_ - 1) : ((unit + 1) * size_ - 1) / 2;
    if (taps < 4 && !pads_with_zeros_) place = inside(place);
    const float whole = taps == 1 ? std::nearbyint(place) : std::floor(place);
    weights =
        taps == 4 ? cubic_weights(place - whole, -0.75F) : std::array{1 - (place - whole), place - whole, 0.F, 0.F};
    if (taps == 1) weights[0] = 1;
    for (int tap = 0, first = -(taps - 1) / 2; tap < taps; ++tap) {
      float pixel = whole + static_cast<float>(first + tap);
      if (!pads_with_zeros_) pixel = inside(pixel);
      pixels[tap] = pixel >= 0 && pixel < size_ ? static_cast<Extent>(pixel) : -1;
    }
  }

 private:
  float inside(float place) const {
    const float low = aligns_ ? 0 : -0.5F;
    if (const float span = aligns_ ? size_ - 1 : size_; reflects_ && span > 0) {
      const float folded = std::fmod(std::abs(place - low), 2 * span);
      place = low + std::min(folded, 2 * span - folded);
    }
    return std::clamp(place, 0.0F, size_ - 1);
  }

  float size_;
  bool aligns_;
  bool reflects_;
  bool pads_with_zeros_;
};

Tensors grid_sample(const Operands& in) {
  const Shape& x = sampled_shape(in);
  const Shape& grid = in.floats(1).shape();
  require(grid.size() == 4 && grid[0] == x[0] && grid[3] == 2 && std::max(x[2], x[3]) < (1 << 24),
          "its grid does not fit its map");
  const Tensor y = in.make(ElementType::float32, {x[0], x[1], grid[1], grid[2]});
  const GridAxis down(in.node, x[2]);
  const GridAxis along(in.node, x[3]);
  const float* place = in[1].elements<const float>().data();
  std::vector<Sample> samples(y.count() / (x[0] * x[1]));
  for (Extent picture = 0; picture < x[0]; ++picture) {
    for (Sample& sample : samples) {
      std::array<std::array<Extent, 4>, 2> pixels{};
      std::array<std::array<float, 4>, 2> weights{};
      along.locate(*place++, pixels[1], weights[1]);
      down.locate(*place++, pixels[0], weights[0]);
      sample = {};
      for (int i = 0; i < down.taps; ++i) {
        for (int j = 0; j < along.taps; ++j) {
          if (pixels[0][i] >= 0 && pixels[1][j] >= 0)
            sample.add(pixels[0][i] * x[3] + pixels[1][j], weights[0][i] * weights[1][j]);
        }
      }
    }
    for (Extent channel = 0; channel < x[1]; ++channel) {
      const float* plane = in[0].elements<const float>().data() + (picture * x[1] + channel) * x[2] * x[3];
      std::ranges::transform(samples, y.elements<float>().begin() + (picture * x[1] + channel) * std::ssize(samples),
                             [&](const Sample& sample) { return sample.of(plane); });
    }
  }
  return {y};
}

/// A place up to a pixel outside the plane takes the edge.
Sample bilinear_at(float y, float x, Extent height, Extent width) {
  Sample sample;
  const bool is_near = y >= -1 && y <= static_cast<float>(height) && x >= -1 && x <= static_cast<float>(width);
  if (!is_near) return sample;
  const Extent top = std::min(static_cast<Extent>(std::max(y, 0.0F)), height - 1);
  const Extent left = std::min(static_cast<Extent>(std::max(x, 0.0F)), width - 1);
  const float down = std::max(y - static_cast<float>(top), 0.0F);
  const float right = std::max(x - static_cast<float>(left), 0.0F);
  for (const int i : {0, 1}) {
    for (const int j : {0, 1}) {
      sample.add(std::min(top + i, height - 1) * width + std::min(left + j, width - 1),
                 (i == 1 ? down : 1 - down) * (j == 1 ? right : 1 - right));
    }
  }
  return sample;
}

/// Where a region's samples lie along one axis, bin by bin.
std::vector<float> places_in_region(const Operands& in, float from, float to, Extent bins) {
  constexpr float kMostInBin = 1 << 10;
  const bool is_centred = in.node.text("coordinate_transformation_mode",
                                       in.opset < 16 ? "output_half_pixel" : "half_pixel") == "half_pixel";
  const float scale = in.real("spatial_scale", 1);
  const float start = from * scale - (is_centred ? 0.5F : 0);
  const float length = to * scale - from * scale;
  const float bin = (is_centred ? length : std::max(length, 1.0F)) / static_cast<float>(bins);
  const Extent stated = in.node.integer("sampling_ratio", 0);
  const float count = stated > 0 ? static_cast<float>(stated) : std::max(std::ceil(bin), 0.0F);
  require(count <= kMostInBin, "a region is too large");
  std::vector<float> places;
  for (Extent index = 0; index < bins; ++index) {
    for (int i = 0; i < static_cast<int>(count); ++i)
      places.push_back(start + static_cast<float>(index) * bin + (static_cast<float>(i) + 0.5F) * bin / count);
  }
  return places;
}

Tensors align_regions(const Operands& in) {
  const Shape& x = sampled_shape(in);
  const Index pictures = in.integers(2);
  const float* box = in.floats_of_shape(1, {std::ssize(pictures), 4});
  const Extent height = in.node.integer("output_height", 1);
  const Extent width = in.node.integer("output_width", 1);
  require(height > 0 && width > 0, "its output has no size");
  const Tensor y = in.zeros(ElementType::float32, {std::ssize(pictures), x[1], height, width});
  for (Extent region = 0; region < std::ssize(pictures); ++region, box += 4) {
    const Tensor map = in[0][pictures[region]];
    const std::vector<float> rows = places_in_region(in, box[1], box[3], height);
    const std::vector<float> columns = places_in_region(in, box[0], box[2], width);
    const Extent down = std::ssize(rows) / height;
    const Extent along = std::ssize(columns) / width;
    for (Extent i = 0; i < std::ssize(rows) * std::ssize(columns); ++i) {
      const auto [row, column] = std::div(i, std::ssize(columns));
      const Sample sample = bilinear_at(rows[row], columns[column], x[2], x[3]);
      float* bin = y.elements<float>().data() + (region * x[1] * height + row / down) * width + column / along;
      for (Extent channel = 0; channel < x[1]; ++channel) {
        bin[channel * height * width] +=
            sample.of(map.elements<const float>().data() + channel * x[2] * x[3]) / static_cast<float>(down * along);
      }
    }
  }
  return {y};
}

constexpr Table<Operator> kSamplingOperators{
    {"GridSample", grid_sample, true, 4},
    {"RoiAlign", align_regions, true, 4,
     [](const Node& node) { return node.text("mode", "avg") == "avg" ? nullptr : "max"; }},
};

}  // namespace

std::span<const Operator> sampling_operators() { return kSamplingOperators; }

}  // namespace tercel::cpu
