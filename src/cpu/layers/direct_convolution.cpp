#include "cpu/layers/direct_convolution.h"

#include <numeric>

#include "cpu/layers/panels.h"

namespace tercel::cpu {
namespace {

constexpr Extent kMostRows = 16 * kTileRows;  // Of one product.
using Places = std::array<Extent, kMostRows>;

/// The input that a tap meets along one axis. It may lie outside.
Extent tapped_input(const Slide& slide, bool is_transposed, Extent output, Extent tap) {
  return is_transposed ? (output + slide.before - tap * slide.dilation) / slide.stride : slide.input_at(output, tap);
}

/// These taps of some outputs' weights, as [output, tap, input]: in a window, a pixel's channels are consecutive.
std::vector<float> by_tap(const ConvolutionShape& shape, std::span<const std::array<Extent, 2>> taps,
                          const float* weights, Extent outputs) {
  const Extent inputs = shape.inputs / shape.groups;
  const Extent all_taps = shape.taps();
  std::vector<float> reordered(outputs * taps.size() * inputs);
  auto next = reordered.begin();
  for (Extent output = 0; output < outputs; ++output) {
    for (const auto& [i, j] : taps) {
      const float* from = weights + output * inputs * all_taps + i * shape.window.slides()[1].taps + j;
      for (Extent input = 0; input < inputs; ++input) *next++ = from[input * all_taps];
    }
  }
  return reordered;
}

/// Copies a window a row at a time, if it lies inside the map and its pixels follow each other there.
bool copy_window(const Slides& slides, const Map& in, const Tile& output, float* to) {
  const auto& [down, along] = slides;
  const Extent top = down.input_at(output.y, 0);
  const Extent left = along.input_at(output.x, 0);
  const bool is_inside = top >= 0 && left >= 0 && top + down.reach() <= in.height && left + along.reach() <= in.width;
  if (!is_inside || along.dilation != 1 || in.pitch != in.channels) return false;
  for (Extent row = 0; row < down.taps; ++row)
    to = std::copy_n(in.at(output.picture, top + row * down.dilation, left), along.taps * in.channels, to);
  return true;
}

/// Goes through pixels in rising order, and divides only where it leaves a row.
class Cursor {
 public:
  explicit Cursor(const Map& map) : map_(map) {}

  const Tile& at(Extent pixel) {
    place_.x += pixel - std::exchange(pixel_, pixel);
    if (place_.x >= map_.width)
      place_ = {pixel / map_.width / map_.height, pixel / map_.width % map_.height, pixel % map_.width};
    return place_;
  }

 private:
  const Map& map_;
  Extent pixel_ = 0;
  Tile place_{};
};

}  // namespace

struct DirectConvolution::Job {
  const Map& in;
  const Map& out;
  Addends addends;
  Slides slides;
};

double DirectConvolution::cost(const Kernels& kernels, const ConvolutionShape& shape, Extent pixels) {
  const Extent vectors = divide_up(shape.outputs, kernels.lanes);
  const Extent copies = 4 * divide_up(shape.inputs, kernels.lanes) + 12;  // For each tap, into a row.
  return static_cast<double>(round_up(pixels, kTileRows)) *
         static_cast<double>(shape.taps() * (shape.inputs * vectors + copies));
}

DirectConvolution::DirectConvolution(const Kernels& kernels, const Filters& filters)
    : kernels_(kernels), shape_(filters), bias_(padded_bias(kernels, filters.bias)) {
  const auto& [down, along] = shape_.window.slides();
  const bool is_transposed = shape_.window.is_transposed();
  phases_.resize(is_transposed ? down.stride * along.stride : 1);
  for (Extent i = 0; i < down.taps; ++i) {
    for (Extent j = 0; j < along.taps; ++j) {
      const Extent phase = i * down.dilation % down.stride * along.stride + j * along.dilation % along.stride;
      phases_[is_transposed ? phase : 0].taps.push_back({i, j});
    }
  }

  const Extent inputs = shape_.inputs / shape_.groups;
  const Extent outputs = shape_.outputs / shape_.groups;
  const Extent taps = shape_.taps();
  for (Phase& phase : phases_) {
    const Extent depth = std::ssize(phase.taps) * inputs;
    const Extent size = packed_size(kernels, depth, outputs);
    phase.weights = allocate_weights({shape_.groups, size});
    for (Extent group = 0; depth > 0 && group < shape_.groups; ++group) {
      for (Extent first = 0; first < outputs; first += kernels.panel) {
        const Extent count = std::min(kernels.panel, outputs - first);
        const float* from = filters.weights.elements<const float>().data() + (group * outputs + first) * inputs * taps;
        const std::vector<float> reordered = taps > 1 ? by_tap(shape_, phase.taps, from, count) : std::vector<float>();
        pack_panels(kernels, {taps > 1 ? reordered.data() : from, 1, depth}, depth, count,
                    phase.weights.get() + group * size + first * depth);
      }
    }
  }
}

std::size_t DirectConvolution::phase_of(const Job& job, Extent pixel) {
  const auto& [down, along] = job.slides;
  const Extent y = pixel / job.out.width % job.out.height + down.before;
  return y % down.stride * along.stride + (pixel % job.out.width + along.before) % along.stride;
}

void DirectConvolution::run_phase(const Job& job, const Phase& phase, std::span<const Extent> pixels, Extent group,
                                  Extent first_column, Extent columns, float* scratch) const {
  const Extent inputs = shape_.inputs / shape_.groups;
  const Extent outputs = shape_.outputs / shape_.groups;
  const Extent depth = std::ssize(phase.taps) * inputs;
  const Map in = job.in.part(group * inputs, inputs);
  const bool is_transposed = shape_.window.is_transposed();

  ConstRows left{in.data, in.pitch, pixels.data()};
  if (!shape_.window.is_pointwise()) {
    left = {scratch, depth};
    for (Cursor cursor(job.out); const Extent pixel : pixels) {
      const Tile place = cursor.at(pixel);
      if (!is_transposed && copy_window(job.slides, in, place, scratch)) {
        scratch += depth;
        continue;
      }
      for (const auto& [i, j] : phase.taps) {
        const Extent y = tapped_input(job.slides[0], is_transposed, place.y, i);
        const Extent x = tapped_input(job.slides[1], is_transposed, place.x, j);
        const bool is_inside = y >= 0 && y < in.height && x >= 0 && x < in.width;
        scratch =
            is_inside ? std::copy_n(in.at(place.picture, y, x), inputs, scratch) : std::fill_n(scratch, inputs, 0);
      }
    }
  }

  const auto& [before, after, scale] = job.addends;
  Places smaller;
  Cursor cursor(job.out);
  for (std::size_t i = 0; scale > 1 && i < pixels.size(); ++i) {
    const Tile place = cursor.at(pixels[i]);
    smaller[i] = (place.picture * before.height + place.y / scale) * before.width + place.x / scale;
  }
  const Extent column = group * outputs + first_column;
  kernels_.multiply(
      {.left = left,
       .right = phase.weights.get() + group * packed_size(kernels_, depth, outputs) + first_column * depth,
       .rows = std::ssize(pixels),
       .depth = depth,
       .columns = columns,
       .out = job.out.rows_at(pixels.data()).from_column(column),
       .finish = {bias_.data() + column, shape_.activation,
                  before.rows_at(scale > 1 ? smaller.data() : pixels.data()).from_column(column),
                  after.rows_at(pixels.data()).from_column(column)}});
}

void DirectConvolution::run_blocks(const Job& job, Extent pixels, const Extent* chosen, Workspace& workspace) const {
  if (pixels == 0) return;
  const Extent depth = shape_.inputs / shape_.groups * shape_.taps();
  const Extent most = std::min(kMostRows, rows_in_cache(depth));
  const Blocking blocks(kernels_, pixels, most * std::ssize(phases_), shape_.outputs / shape_.groups,
                        workspace.threads());
  const Extent scratch_size = shape_.window.is_pointwise() ? 0 : count_of({std::min(most, pixels), depth});
  workspace.for_each(blocks.count(), scratch_size, [&](Extent task, float* scratch) {
    const Blocking::Block block = blocks[task];
    Places places;
    for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
      for (Extent row = block.first_row, end = row + block.rows; row < end;) {
        std::size_t count = 0;
        for (; row < end && std::cmp_less(count, most); ++row) {
          places[count] = chosen != nullptr ? chosen[row] : row;
          if (phases_.size() == 1 || phase_of(job, places[count]) == phase) ++count;
        }
        for (Extent group = 0; count > 0 && group < shape_.groups; ++group)
          run_phase(job, phases_[phase], std::span(places).first(count), group, block.first_column, block.columns,
                    scratch);
      }
    }
  });
  workspace.operations += shape_.operations(pixels);
}

void DirectConvolution::run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const {
  run_blocks({in, out, addends, shape_.window.over(in.height, in.width)}, out.pixels(), nullptr, workspace);
}

void DirectConvolution::run_at(std::span<const Extent> pixels, const Map& in, const Map& out,
                               Workspace& workspace) const {
  run_blocks({in, out, {}, shape_.window.over(in.height, in.width)}, std::ssize(pixels), pixels.data(), workspace);
}

}  // namespace tercel::cpu
