// Convolutions and pools on maps.

#include "cpu/ops/windows.h"

#include <limits>

#include "cpu/ops/operators.h"

namespace tercel::cpu {
namespace {

constexpr Extent kLargestAttribute = 1 << 16;  // So that no product of them overflows.

Index checked(Index values, std::size_t count, Extent least, const char* name) {
  const auto fits = [&](Extent value) { return value >= least && value <= kLargestAttribute; };
  require(values.size() == count && std::ranges::all_of(values, fits), "its {} are not those of a window on a map",
          name);
  return values;
}

const Shape& map_shape(const Operands& in, std::size_t index) {
  require(in.floats(index).rank() == 4 && in[index].count() > 0, "its input {} is not a map", index);
  return in[index].shape();
}

/// Calls `visit(tap, place)` for each tap of the window at (y, x) that lies inside a plane of this size.
void for_each_tap(const Slides& slides, Extent y, Extent x, Extent height, Extent width, auto visit) {
  const auto& [down, along] = slides;
  for (Extent i = down.first_tap_from(0, y); i < down.first_tap_from(height, y); ++i) {
    for (Extent j = along.first_tap_from(0, x); j < along.first_tap_from(width, x); ++j)
      visit(i * along.taps + j, down.input_at(y, i) * width + along.input_at(x, j));
  }
}

Tensors convolve(const Operands& in) {
  const Shape& x = map_shape(in, 0);
  const Shape& w = map_shape(in, 1);
  const Window window(in.node, {w[2], w[3]});
  const Slides slides = window.over(x[2], x[3]);
  const bool is_transposed = window.is_transposed();
  const Extent groups = in.node.integer("group", 1);
  require(groups > 0 && w[0] % groups == 0 && x[1] == (is_transposed ? w[0] : w[1] * groups),
          "its weights do not fit {} channels in {} groups", x[1], groups);
  const Extent inputs = x[1] / groups;
  const Extent outputs = is_transposed ? w[1] : w[0] / groups;
  const float* bias = in.has(2) ? in.floats_of_shape(2, {outputs * groups}) : nullptr;

  const Shape shape{x[0], outputs * groups, slides[0].outputs, slides[1].outputs};
  const Tensor y = in.make(ElementType::float64, shape);
  const Shape& slid = is_transposed ? x : shape;  // The side that has one window for each pixel.
  const Shape& covered = is_transposed ? shape : x;
  for (Extent plane = 0; plane < shape[0] * shape[1]; ++plane) {
    const Extent channel = plane % shape[1];
    const std::span sums = y.elements<double>().subspan(plane * count_of(shape, 2), count_of(shape, 2));
    std::ranges::fill(sums, bias != nullptr ? bias[channel] : 0);
    for (Extent i = 0; i < inputs; ++i) {
      const Extent source = channel / outputs * inputs + i;
      const float* from = in[0].elements<const float>().data() + (plane / shape[1] * x[1] + source) * x[2] * x[3];
      const Extent filter = is_transposed ? source * outputs + channel % outputs : channel * inputs + i;
      const float* weights = in[1].elements<const float>().data() + filter * w[2] * w[3];
      for (Extent pixel = 0; pixel < slid[2] * slid[3]; ++pixel) {
        for_each_tap(slides, pixel / slid[3], pixel % slid[3], covered[2], covered[3], [&](Extent tap, Extent place) {
          sums[is_transposed ? place : pixel] += double{weights[tap]} * from[is_transposed ? pixel : place];
        });
      }
    }
  }
  return {in.cast(y, ElementType::float32)};
}

Tensors pool(const Operands& in) {
  const Shape& x = map_shape(in, 0);
  const bool is_global = in.node.op_type.starts_with("Global");
  const bool is_average = in.node.op_type.ends_with("AveragePool");
  const bool counts_padding = in.node.integer("count_include_pad", 0) != 0;
  const Slides slides = is_global ? Slides{{{.taps = x[2], .outputs = 1}, {.taps = x[3], .outputs = 1}}}
                                  : Window(in.node, in.node.integers("kernel_shape", {})).over(x[2], x[3]);
  const Extent width = slides[1].outputs;
  const Extent pixels = count_of({slides[0].outputs, width});
  const Tensor y = in.make(ElementType::float32, {x[0], x[1], slides[0].outputs, width});
  for (Extent i = 0; float& value : y.elements<float>()) {
    const float* plane = in[0].elements<const float>().data() + i / pixels * x[2] * x[3];
    const Extent row = i % pixels / width;
    const Extent column = i++ % width;
    double total = is_average ? 0 : std::numeric_limits<float>::lowest();
    for_each_tap(slides, row, column, x[2], x[3], [&](Extent /*tap*/, Extent place) {
      total = is_average ? total + plane[place] : std::max<double>(total, plane[place]);
    });
    const Extent count =
        taps_counted(slides[0], row, x[2], counts_padding) * taps_counted(slides[1], column, x[3], counts_padding);
    value = static_cast<float>(is_average ? total / static_cast<double>(count) : total);
  }
  return {y};
}

const char* lacks_indices(const Node& node) {
  return node.outputs.size() > 1 && !node.outputs[1].empty() ? "indices" : nullptr;
}

constexpr Table<Operator> kWindowOperators{
    {"AveragePool", pool, true, 4},       {"Conv", convolve, true, 4},      {"ConvTranspose", convolve, true, 4},
    {"GlobalAveragePool", pool, true, 4}, {"GlobalMaxPool", pool, true, 4}, {"MaxPool", pool, true, 4, lacks_indices},
};

}  // namespace

Window::Window(const Node& node, const Shape& kernel)
    : rounds_up_(node.integer("ceil_mode", 0) != 0),
      is_transposed_(node.op_type == "ConvTranspose"),
      output_padding_(checked(node.integers("output_padding", {0, 0}), 2, 0, "output paddings")),
      output_size_(node.integers("output_shape", {})) {
  const std::string padding = node.text("auto_pad", "NOTSET");
  require(is_one_of(padding, {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"}), "it has the padding '{}'", padding);
  if (padding == "SAME_UPPER") padding_ = Padding::same_upper;
  if (padding == "SAME_LOWER") padding_ = Padding::same_lower;
  if (output_size_.size() == 4) output_size_.erase(output_size_.begin(), output_size_.begin() + 2);
  if (!output_size_.empty()) checked(output_size_, 2, 1, "output sizes");

  require(checked(kernel, 2, 1, "taps") == node.integers("kernel_shape", kernel),
          "its kernel_shape is not its weights'");
  const Index strides = checked(node.integers("strides", {1, 1}), 2, 1, "strides");
  const Index dilations = checked(node.integers("dilations", {1, 1}), 2, 1, "dilations");
  const Index pads = padding == "VALID" ? Index(4) : checked(node.integers("pads", Index(4)), 4, 0, "pads");
  for (std::size_t axis = 0; axis < 2; ++axis)
    slides_[axis] = {kernel[axis], strides[axis], dilations[axis], pads[axis], pads[axis + 2]};
}

bool Window::is_pointwise() const {
  const auto stays = [](const Slide& slide) {
    return slide.taps == 1 && slide.stride == 1 && slide.before == 0 && slide.after == 0;
  };
  return !is_transposed_ && std::ranges::all_of(slides_, stays);
}

void Window::pad(std::size_t axis, Extent before, Extent after) {
  const Index added = checked({before, after}, 2, 0, "pads");
  slides_.at(axis).before += added[0];
  slides_.at(axis).after += added[1];
}

Slide Window::fitted(std::size_t axis, Extent size) const {
  Slide slide = slides_[axis];
  if (!is_fixed()) {
    const Extent total = std::max<Extent>((divide_up(size, slide.stride) - 1) * slide.stride + slide.reach() - size, 0);
    slide.before = padding_ == Padding::same_upper ? total / 2 : total - total / 2;
    slide.after = total - slide.before;
  }
  const Extent room = size + slide.before + slide.after - slide.reach() + (rounds_up_ ? slide.stride - 1 : 0);
  slide.outputs = room < 0 ? 0 : room / slide.stride + 1;
  if (rounds_up_ && slide.input_at(slide.outputs - 1, 0) >= size) --slide.outputs;
  return slide;
}

Slide Window::fitted_transposed(std::size_t axis, Extent size) const {
  Slide slide = slides_[axis];
  const Extent whole = (size - 1) * slide.stride + slide.reach() + output_padding_[axis];
  slide.outputs = whole - slide.before - slide.after;
  if (is_fixed() && output_size_.empty()) return slide;
  slide.outputs = output_size_.empty() ? size * slide.stride : output_size_[axis];
  const Extent total = std::max<Extent>(whole - slide.outputs, 0);
  slide.before = padding_ == Padding::same_upper ? total / 2 : total - total / 2;
  slide.after = total - slide.before;
  return slide;
}

Slides Window::over(Extent height, Extent width) const {
  const Slides slides = is_transposed_ ? Slides{fitted_transposed(0, height), fitted_transposed(1, width)}
                                       : Slides{fitted(0, height), fitted(1, width)};
  require(slides[0].outputs > 0 && slides[1].outputs > 0, "its window is larger than a map of {} x {}", height, width);
  return slides;
}

Extent taps_counted(const Slide& slide, Extent output, Extent size, bool counts_padding) {
  const Extent end = slide.first_tap_from(counts_padding ? size + slide.after : size, output);
  return std::max<Extent>(end - (counts_padding ? 0 : slide.first_tap_from(0, output)), 1);
}

std::span<const Operator> window_operators() { return kWindowOperators; }

}  // namespace tercel::cpu
