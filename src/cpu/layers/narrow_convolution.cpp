#include "cpu/layers/narrow_convolution.h"

#include <bit>
#include <cstring>

#include <cmath>
#include "cpu/kernels/unrolled.h"
#include "cpu/layers/panels.h"

namespace tercel::cpu {
namespace {

constexpr Extent kCacheLine = 64;  // Bytes.

/// To the nearest, with ties to even. A NaN stays one.
Word to_bfloat(float x) {
  const auto bits = std::bit_cast<Word>(x);
  return (std::isnan(x) ? bits | 0x400000U : bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

/// The number of steps in a weight, which has a whole number of them but for rounding.
int steps_in(float weight, float step) {
  const float steps = std::min(std::max(-128.F, weight / step), 127.F);
  return static_cast<int>(steps + 128.5F) - 128;
}

Extent element_size(const ConstRows& rows) { return rows.codes != nullptr ? 1 : sizeof(float); }

std::uintptr_t address_of(const ConstRows& rows) {
  return rows.codes != nullptr ? reinterpret_cast<std::uintptr_t>(rows.codes)
                               : reinterpret_cast<std::uintptr_t>(rows.data);
}

/// Asks for the lines that finishing these sums will touch.
void prefetch(const ConstRows& rows, const Sums& sums) {
  if (!rows.exist()) return;
  const Extent size = element_size(rows);
  const Extent rows_in_line = rows.places == nullptr ? std::max<Extent>(kCacheLine / (rows.pitch * size), 1) : 1;
  for (Extent row = sums.first_row; row < sums.first_row + sums.rows; row += rows_in_line) {
    const std::uintptr_t start = address_of(rows) + (rows.offset_of(row) + sums.first_column) * size;
    for (Extent byte = 0; byte < sums.columns * size; byte += kCacheLine) prefetch_address(start + byte);
  }
}

}  // namespace

/// Some output pixels, and where they and their addends lie.
struct NarrowConvolution::Job {
  Extent rows = 0;
  Rows out;
  Finish finish;
  ConstRows next;  // The input's pixels that the next task will need,
  Extent next_pixels = 0;
};

bool NarrowConvolution::suits(const ConvolutionShape& shape) {
  constexpr Extent kDeepest = 1 << 15;  // Sums of this many products of bytes cannot overflow.
  return shape.groups == 1 && !shape.window.is_transposed() && shape.inputs * shape.taps() <= kDeepest;
}

double NarrowConvolution::cost(const Kernels& kernels, const DotKernels& dots, const ConvolutionShape& shape,
                               Extent pixels) {
  const Slides& slides = shape.window.slides();
  const Extent products = shape.taps() * shape.inputs * divide_up(shape.outputs, kernels.lanes);
  const Extent rounding = 4 * slides[0].stride * slides[1].stride * divide_up(shape.inputs, kernels.lanes);
  return static_cast<double>(round_up(pixels, kTileRows)) *
         static_cast<double>(divide_up(products, dots.speed) + rounding);
}

NarrowConvolution::NarrowConvolution(const Kernels& kernels, const DotKernels& dots, const Filters& filters)
    : kernels_(kernels),
      dots_(dots),
      shape_(filters),
      coding_(dots.takes_codes() ? filters.quantised.value().input : Coding()),
      depth_(round_up(shape_.taps() * Staging::words_of(dots, shape_.inputs), dots.depth_unit)),
      origins_(round_up(shape_.outputs, dots.lanes)),
      scales_(origins_.size(), 1),
      bias_(filters.bias) {
  bias_.resize(origins_.size());
  weights_ = std::reinterpret_pointer_cast<Word>(allocate_weights({depth_, std::ssize(bias_)}));
  std::fill_n(weights_.get(), depth_ * bias_.size(), 0);
  for (Extent output = 0; output < shape_.outputs; ++output) pack(filters, output);
}

void NarrowConvolution::pack(const Filters& filters, Extent output) {
  const Extent taps = shape_.taps();
  const Extent together = numbers_in_word(dots_.format);
  const auto bits = static_cast<Word>(32 / together);
  const float step = dots_.takes_codes() ? filters.quantised.value().steps[output] : 1;
  const float* weights = filters.weights.elements<const float>().data() + output * shape_.inputs * taps;
  const Extent first = output / dots_.panel * dots_.panel;
  const Extent width = std::min(dots_.panel, std::ssize(bias_) - first);
  Word* to = weights_.get() + first * depth_ + (output - first);
  std::int32_t total = 0;
  for (Extent tap = 0; tap < taps; ++tap) {
    for (Extent input = 0; input < shape_.inputs; input += together, to += width) {
      for (Extent i = 0; i < std::min(together, shape_.inputs - input); ++i) {
        const float weight = weights[(input + i) * taps + tap];
        const int steps = dots_.takes_codes() ? steps_in(weight, step) : 0;
        total += steps;
        *to |= (dots_.takes_codes() ? static_cast<Word>(steps) & ((1U << bits) - 1) : to_bfloat(weight)) << (i * bits);
      }
    }
  }
  origins_[output] = ((dots_.format == WordFormat::signed_bytes ? 128 : 0) - coding_.zero) * total;
  scales_[output] = step * coding_.step;
}

void NarrowConvolution::multiply(const Job& job, Staging& staging, Extent first_column, Extent end_column) const {
  constexpr Extent kWidestPanel = 64;
  alignas(64) std::array<float, Dots::kRowMultiple * kWidestPanel> buffer;
  Dots dots = staging.finish();
  const Extent* starts = dots.starts;
  dots.sums = buffer.data();
  const Extent steps = divide_up(end_column - first_column, dots_.panel) * divide_up(job.rows, kTileRows) * depth_;
  dots.ahead = address_of(job.next);
  dots.ahead_step = std::min(divide_up(job.next_pixels * job.next.pitch * element_size(job.next), steps), kCacheLine);
  for (Extent column = first_column; column < end_column; column += dots_.panel) {
    dots.width = std::min(dots_.panel, std::ssize(bias_) - column);
    dots.right = weights_.get() + column * depth_;
    dots.origins = &origins_[column];
    dots.scales = &scales_[column];
    dots.bias = &bias_[column];
    // Few enough that their sums stay in the first cache, beside the weights.
    const Extent together =
        Dots::kRowMultiple / (dots_.uses_tiles ? 1 : std::bit_floor<std::size_t>(divide_up(dots.width, 16)));
    for (Extent first = 0; first < job.rows; first += together) {
      dots.starts = starts + first;
      dots.rows = std::min(together, job.rows - first);
      const Sums sums{buffer.data(), dots.width, first,
                      dots.rows,     column,     std::min(dots.width, shape_.outputs - column)};
      for (const ConstRows& rows : {ConstRows(job.out), job.finish.before, job.finish.after}) prefetch(rows, sums);
      dots_.sum(dots);
      dots.ahead += divide_up(dots.rows, rows_of_tile(dots.width / dots_.lanes)) * depth_ * dots.ahead_step;
      kernels_.finish(sums, job.finish, job.out);
    }
  }
}

void NarrowConvolution::run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const {
  constexpr Extent kStagedWords = 16 << 10;  // So that they stay near the first cache.
  const Slides slides = shape_.window.over(in.height, in.width);
  const Extent line_words = count_of({slides[1].span_of(out.width), Staging::words_of(dots_, shape_.inputs)});
  // Each band reads all the weights, so those that outgrow the cache want larger ones.
  const Extent words = std::clamp(depth_ * shape_.outputs / 4, kStagedWords, 8 * kStagedWords);
  const Extent most_rows = std::max<Extent>(words / line_words / slides[0].stride, 1);
  const Extent threads = divide_up(workspace.threads(), out.pictures);
  const Extent bands = std::min(out.height, round_up(divide_up(out.height, most_rows), threads));
  const Extent panels = divide_up(shape_.outputs, dots_.panel);
  const Extent parts = std::min(panels, divide_up(threads, bands));
  const Staging::Layout layout(dots_, slides, shape_.inputs, divide_up(out.height, bands),
                               slides[1].span_of(out.width));

  workspace.for_each(out.pictures * bands * parts, layout.scratch_size(), [&](Extent task, float* scratch) {
    const auto [picture, band] = std::div(task / parts, bands);
    const Extent top = out.height * band / bands;
    const Extent rows = out.height * (band + 1) / bands - top;
    Staging staging(kernels_, layout, coding_, scratch);
    staging.add_rows(in, picture, top, rows);

    const Extent first = (picture * out.height + top) * out.width;
    Job job{rows * out.width, out.rows(first), {.activation = shape_.activation, .after = addends.after.rows(first)}};
    std::vector<Extent> smaller;
    for (Extent y = top; addends.enlargement > 1 && y < top + rows; ++y) {
      const Extent line = (picture * addends.before.height + y / addends.enlargement) * addends.before.width;
      for (Extent x = 0; x < addends.before.width; ++x) smaller.insert(smaller.end(), addends.enlargement, line + x);
    }
    job.finish.before = smaller.empty() ? addends.before.rows(first) : addends.before.rows_at(smaller.data());
    const Extent next_line = std::clamp<Extent>(slides[0].input_at(top, 0) + slides[0].span_of(rows), 0, in.height);
    job.next = in.rows(next_line < in.height ? (picture * in.height + next_line) * in.width : 0);
    job.next_pixels = std::min(rows * slides[0].stride, in.height - next_line) * in.width;
    const Extent part = task % parts;
    multiply(job, staging, panels * part / parts * dots_.panel, panels * (part + 1) / parts * dots_.panel);
  });
  workspace.operations += shape_.operations(out.pixels());
}

/// The windows of each run of neighbours are staged together, and the runs side by side.
void NarrowConvolution::run_at(std::span<const Extent> pixels, const Map& in, const Map& out,
                               Workspace& workspace) const {
  constexpr Extent kPixels = 48;  // Of one task.
  const Slides slides = shape_.window.over(in.height, in.width);
  const Staging::Layout layout(dots_, slides, shape_.inputs, 1,
                               kPixels * std::max(slides[1].reach(), slides[1].stride));
  workspace.for_each(divide_up(std::ssize(pixels), kPixels), layout.scratch_size(), [&](Extent task, float* scratch) {
    const std::span own = pixels.subspan(task * kPixels, std::min(kPixels, std::ssize(pixels) - task * kPixels));
    Staging staging(kernels_, layout, coding_, scratch);
    for (Extent first = 0, count = 0; first < std::ssize(own); first += count) {
      const auto [row, x] = std::div(own[first], out.width);
      count = 1;
      while (first + count < std::ssize(own) && x + count < out.width && own[first + count] == own[first] + count)
        ++count;
      staging.add(in, {row / out.height, row % out.height, x}, 1, count);
    }
    multiply({std::ssize(own), out.rows_at(own.data()), {.activation = shape_.activation}}, staging, 0, shape_.outputs);
  });
  workspace.operations += shape_.operations(std::ssize(pixels));
}

}  // namespace tercel::cpu
