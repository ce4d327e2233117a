#include "cpu/layers/moving.h"

#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// Copies floats between two layouts that are each dense along some axis.
void copy_floats(const Kernels& kernels, std::vector<Loop<2>> loops, const float* from, float* to,
                 Workspace& workspace) {
  const auto moved_to = [&](std::size_t side, std::ptrdiff_t back) {
    const auto found = std::ranges::find_if(loops, [&](const Loop<2>& loop) { return loop.steps[side] == 1; });
    if (found == loops.end()) return void(loops.insert(loops.end() - back + 1, {1, {1, 1}}));
    if (found < loops.end() - back) std::rotate(found, found + 1, loops.end() - back + 1);
  };
  moved_to(1, 1);
  if (loops.back().steps[0] != 1) moved_to(0, 2);
  const Loop<2> columns = loops.back();
  const Loop<2> rows = loops[loops.size() - 2];
  const auto outer = std::span<const Loop<2>>(loops).first(loops.size() - 2);

  constexpr Extent kBand = 64;  // Of the rows of one plane.
  const Extent bands = divide_up(rows.count, kBand);
  workspace.for_ranges(
      turns_of(outer) * bands, std::min(kBand, rows.count) * columns.count, [&](Extent first, Extent count) {
        for (Extent index = first; index < first + count; ++index) {
          const Offsets<2> at = offsets_at(outer, index / bands);
          const Extent top = index % bands * kBand;
          const Extent band = std::min(kBand, rows.count - top);
          const float* source = from + at[0] + top * rows.steps[0];
          float* target = to + at[1] + top * rows.steps[1];
          if (columns.steps[0] == 1) {
            for (Extent row = 0; row < band; ++row)
              std::copy_n(source + row * rows.steps[0], columns.count, target + row * rows.steps[1]);
          } else {
            kernels.transpose({source, columns.steps[0]}, {target, rows.steps[1]}, columns.count, band);
          }
        }
      });
}

/// The inputs of one output along an axis, and their weights.
struct Taps {
  std::span<const Extent> sources;
  std::span<const float> weights;

  /// `output` must outlive it.
  Taps(const Resampling& axis, const Extent& output) : sources(&output, 1), weights(kWhole) {
    if (axis.sources.empty()) return;
    sources = std::span(axis.sources).subspan(output * axis.taps, axis.taps);
    weights = std::span(axis.weights).subspan(output * axis.taps, axis.taps);
  }

  static constexpr std::array kWhole{1.0F};
};

void blend(const Taps& rows, const Taps& columns, const Map& in, Extent picture, float* __restrict to) {
  if (rows.sources.size() == 1 && columns.sources.size() == 1) {
    std::copy_n(in.at(picture, rows.sources[0], columns.sources[0]), in.channels, to);
    return;
  }
  std::fill_n(to, in.channels, 0);
  for (std::size_t i = 0; i < rows.sources.size(); ++i) {
    for (std::size_t j = 0; j < columns.sources.size(); ++j) {
      const float* from = in.at(picture, rows.sources[i], columns.sources[j]);
      const float weight = rows.weights[i] * columns.weights[j];
      for (Extent channel = 0; channel < in.channels; ++channel) to[channel] += weight * from[channel];
    }
  }
}

}  // namespace

void copy_map(const Kernels& kernels, const Map& in, const Map& out, Workspace& workspace) {
  workspace.for_ranges(in.pixels(), in.channels, [&](Extent first, Extent count) {
    kernels.convert(in.rows(first), out.rows(first), count, in.channels);
  });
}

void look_up(const CodeTable& table, const Map& in, const Map& out, Workspace& workspace) {
  workspace.for_ranges(in.pixels(), in.channels, [&](Extent first, Extent count) {
    for (Extent pixel = first; pixel < first + count; ++pixel) {
      std::ranges::transform(std::span(in.rows(pixel).codes, in.channels), out.rows(pixel).codes,
                             [codes = table.data()](std::uint8_t code) { return codes[code]; });
    }
  });
}

void planes_to_map(const Kernels& kernels, const Tensor& planes, const Map& out, Workspace& workspace) {
  copy_floats(kernels, loops_over<2>(planes.shape(), {strides_of(planes.shape()), strides_of(out)}),
              planes.elements<const float>().data(), out.data, workspace);
}

Tensor map_to_planes(const Kernels& kernels, const Map& in, Workspace& workspace) {
  Tensor planes = workspace.floats(shape_of(in));
  copy_floats(kernels, loops_over<2>(planes.shape(), {strides_of(in), strides_of(planes.shape())}), in.data,
              planes.elements<float>().data(), workspace);
  return planes;
}

Tensor permute(const Kernels& kernels, const Tensor& in, const Index& order, Workspace& workspace) {
  const Shape shape = reordered(in.shape(), order);
  const Index strides = reordered(strides_of(in.shape()), order);
  const std::vector<Loop<2>> loops = loops_over<2>(shape, {strides, strides_of(shape)});
  if (in.count() == 0 || std::cmp_equal(loops.back().count, in.count())) return in.reshaped(shape);
  Tensor out = workspace.floats(shape);
  copy_floats(kernels, loops, in.elements<const float>().data(), out.elements<float>().data(), workspace);
  return out;
}

void resize(const Resampling& down, const Resampling& along, const Map& in, const Map& out, Workspace& workspace) {
  workspace.for_ranges(out.pictures * out.height, out.width * out.channels, [&](Extent first, Extent count) {
    for (Extent row = first; row < first + count; ++row) {
      const Extent picture = row / out.height;
      const Extent y = row % out.height;
      for (Extent x = 0; x < out.width; ++x) blend({down, y}, {along, x}, in, picture, out.at(picture, y, x));
    }
  });
}

}  // namespace tercel::cpu
