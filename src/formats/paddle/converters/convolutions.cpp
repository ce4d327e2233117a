#include <array>

#include "base/error.h"
#include "formats/paddle/converters.h"
#include "formats/paddle/windows.h"

namespace tercel::paddle {
namespace {

std::vector<Window> windows_of(const Call& call, std::size_t filter) {
  const Shape& shape = call.held(filter).shape;
  if (shape.size() < 3) fail(ErrorKind::model, "its filter has {} axes", shape.size());
  return read_windows(call, {shape.begin() + 2, shape.end()});
}

std::vector<Attribute> attributes_of(const Call& call, const std::vector<Window>& windows, const Operand& pads) {
  std::vector<Attribute> attributes =
      window_attributes(windows, pads.integers() != nullptr ? *pads.integers() : Index());
  attributes.push_back(integer_attribute("group", call.integer("groups", 1)));
  return attributes;
}

Lowered convolution(const Call& call) {
  const std::vector<Window> windows = windows_of(call, 1);
  const Operand pads = joined(pads_of(windows, 0));
  return with_channels_first(call, [&](const Expr& x) {
    const Expr padded = pads.integers() != nullptr ? x : op("Pad", {x, joined(pads_of(windows, 2))});
    return op("Conv", {padded, call[1]}, attributes_of(call, windows, pads));
  });
}

/// A stated size, like `output_padding`, adds to the far end.
Lowered transposed_convolution(const Call& call) {
  const std::vector<Window> windows = windows_of(call, 1);
  const Index stated_sizes = call.integers("output_size");
  const Amounts sizes = call.has(2) ? call.amounts(2) : Amounts(stated_sizes.begin(), stated_sizes.end());
  const Index stated_extra = call.integers("output_padding");
  std::vector<Window> cut = windows;  // As negative padding of the whole result.
  Amounts extra;
  for (std::size_t i = 0; Window& window : cut) {
    const Amount usual =
        (window.input - 1) * window.stride + (window.kernel - 1) * window.dilation + 1 - window.before - window.after;
    extra.push_back(sizes.empty() ? Amount(stated_extra.empty() ? 0 : stated_extra.at(i)) : sizes.at(i) - usual);
    window.before = 0 - window.before;
    window.after = extra[i++] - window.after;
  }
  const Operand pads = joined(pads_of(windows, 0));
  const Operand added = joined(extra);
  return with_channels_first(call, [&](const Expr& x) {
    if (pads.integers() == nullptr || added.integers() == nullptr) {
      return op("Pad", {op("ConvTranspose", {x, call[1]}, attributes_of(call, windows, {})), joined(pads_of(cut, 2))});
    }
    std::vector<Attribute> attributes = attributes_of(call, windows, pads);
    attributes.push_back(integers_attribute("output_padding", *added.integers()));
    return op("ConvTranspose", {x, call[1]}, attributes);
  });
}

/// Samples the input under each moved tap, which leaves a 1x1 convolution over channels and taps.
Lowered deformable_convolution(const Call& call) {
  const std::vector<Window> windows = windows_of(call, 2);
  const Window& down = windows.at(0);
  const Window& across = windows.at(1);
  const Expr batch = size_of(call[0], 0) * call.integer("deformable_groups", 1);
  const Expr height = size_of(call[1], 2);
  const Expr width = size_of(call[1], 3);
  const Expr offsets = reshape(call[1], {batch, down.kernel, across.kernel, 2, height, width});

  // As a share of the input, from -1 to 1. The axes are the batch, the taps down and across, and the pixels.
  const auto places = [&](const Window& window, std::int64_t axis, const Expr& count) {
    const Expr taps = placed_on(call.count_to(window.kernel) * window.dilation - window.before.operand(), 1 + axis, 5);
    const Expr regular = cast(taps + placed_on(count_up(count) * window.stride, 3 + axis, 5), call.type());
    const Expr moved =
        regular + op("Gather", {offsets, call.number(static_cast<double>(axis), ElementType::int64)}, along(3));
    return unsqueeze((moved * call.number(2) + call.number(1)) / cast(call.expr(window.input.operand()), call.type()) -
                         call.number(1),
                     -1);
  };
  const Expr grid = reshape(concat({places(across, 1, width), places(down, 0, height)}, -1), {batch, -1, width, 2});
  Expr sampled = op("GridSample", {reshape(call[0], {batch, -1, down.input.operand(), across.input.operand()}), grid});
  if (call.has(3)) sampled = sampled * reshape(call[3], {batch, 1, -1, width});
  const Expr columns = reshape(sampled, {size_of(call[0], 0), -1, height, width});
  return op("Conv", {columns, reshape(call[2], {0, -1, 1, 1})},
            {integer_attribute("group", call.integer("groups", 1))});
}

// clang-format off
constexpr Table<Converter> kConvolutionConverters{
    {{"conv2d", "conv3d", "depthwise_conv2d"}, convolution},
    {{"conv2d_transpose", "conv3d_transpose", "depthwise_conv2d_transpose"}, transposed_convolution},
    {{"deformable_conv"}, deformable_convolution},
};
// clang-format on

}  // namespace

Converters convolution_converters() { return kConvolutionConverters; }

}  // namespace tercel::paddle
