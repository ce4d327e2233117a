// Pools as Paddle's CPU kernels compute them. ONNX's own are used where they agree, and padding and slicing otherwise.

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.h"
#include "formats/paddle/converters.h"
#include "formats/paddle/windows.h"

namespace tercel::paddle {
namespace {

/// A window with the number of its steps.
struct Axis : Window {
  Amount output;
};

Axis with_steps(Window window, bool ceil_mode) {
  if (ceil_mode) window.after = window.after + (window.stride - 1);
  const Amount output = (window.input + window.before + window.after - window.kernel) / window.stride + 1;
  return {window, output};
}

/// What lies past the input under the last window. There is one even if the result is empty.
Amount overhang(const Axis& axis) {
  return larger(larger(axis.output - 1, 0) * axis.stride + axis.kernel - axis.input - axis.before, 0);
}

/// Whether ONNX's pool, with these pads, takes the same steps and divides by the same count at any size.
bool is_plain(const Axis& axis, bool counts_padding) {
  const std::optional<std::int64_t> before = axis.before.known();
  const std::optional<std::int64_t> after = axis.after.known();
  if (!before || !after || std::max(*before, *after) >= axis.kernel || (counts_padding && *after > *before))
    return false;
  const std::int64_t room = axis.input.known().value_or(1) + *before + *after - axis.kernel;
  if (axis.input.known()) return room >= 0 && axis.output.known() == room / axis.stride + 1;
  return room >= 0 || axis.stride == 1;  // Below zero, Paddle's division rounds up.
}

/// Paddle cuts a window at the padding that comes before the input, even at the far end.
Expr divisors(const Call& call, const Axis& axis) {
  const Expr starts = call.count_to(axis.output) * axis.stride - axis.before.operand();
  const bool exclusive = call.flag("exclusive", true);
  const Expr ends = smaller(starts + axis.kernel, (exclusive ? axis.input : axis.input + axis.before).operand());
  return cast(ends - (exclusive ? op("Max", {starts, 0}) : starts), call.type());
}

Expr sliding_pool(const Call& call, const Expr& x, std::vector<Axis> axes, bool is_max, bool has_usual_steps) {
  const bool counts_padding = !is_max && !call.flag("exclusive", true);
  for (Axis& axis : axes) {
    if (axis.input.known()) axis.after = overhang(axis);
  }
  const char* op_type = is_max ? "MaxPool" : "AveragePool";
  if (has_usual_steps && std::ranges::all_of(axes, [&](const Axis& axis) { return is_plain(axis, counts_padding); })) {
    const std::vector<Window> windows(axes.begin(), axes.end());
    std::vector<Attribute> attributes = window_attributes(windows, *joined(pads_of(windows, 0)).integers());
    if (counts_padding) attributes.push_back(integer_attribute("count_include_pad", 1));
    return op(op_type, {x}, attributes);
  }

  for (Axis& axis : axes) axis.after = overhang(axis);
  const std::vector<Window> windows(axes.begin(), axes.end());
  const Expr padded =
      op("Pad", {x, joined(pads_of(windows, 2)), call.number(is_max ? std::numeric_limits<float>::lowest() : 0)});
  Expr pooled = op(op_type, {padded}, window_attributes(windows, {}));
  for (std::int64_t index = 2; const Axis& axis : axes) {
    pooled = slice(pooled, index, 0, axis.output.operand());
    if (!is_max)
      pooled =
          pooled * placed_on(call.number(static_cast<double>(axis.kernel)) / divisors(call, axis), index, call.rank());
    ++index;
  }
  return pooled;
}

/// Cell i runs from floor(i * input / output) to ceil((i + 1) * input / output), so cells differ and overlap.
Expr adaptive_axis(const Call& call, const Expr& x, std::int64_t axis, const Amount& input, const Amount& output,
                   bool is_max) {
  const Expr cells = unsqueeze(call.count_to(output), 1);
  const Expr starts = cells * input.operand() / output.operand();
  const Expr ends = ((cells + 1) * input.operand() + (output - 1).operand()) / output.operand();
  const Expr places = starts + call.count_to(input / output + 2);
  const Expr members = op("Gather", {x, smaller(places, ends - 1)}, along(axis));
  const Attribute dropped = integer_attribute("keepdims", 0);
  if (is_max) return op("ReduceMax", {members}, {integers_attribute("axes", {axis + 1}), dropped});

  const auto lined_up = [&](Expr table) {
    for (std::int64_t later = axis + 1; later < call.rank(); ++later) table = unsqueeze(table, -1);
    return table;
  };
  const Expr sums = op("ReduceSum", {where(lined_up(places < ends), members, call.number(0)), axis + 1}, {dropped});
  return sums / lined_up(cast(reshape(ends - starts, {-1}), call.type()));
}

Expr global_pool(const Expr& x, bool is_max) { return op(is_max ? "GlobalMaxPool" : "GlobalAveragePool", {x}); }

Expr adaptive_pool(const Call& call, Expr x, const Amounts& outputs, bool is_max) {
  if (std::ranges::all_of(outputs, [](const Amount& size) { return size.known() == 1; })) return global_pool(x, is_max);
  const Amounts inputs = spatial_sizes(call);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    x = adaptive_axis(call, x, static_cast<std::int64_t>(i + 2), inputs[i], outputs.at(i), is_max);
  return x;
}

Amounts kernel_of(const Call& call) {
  const Index stated = call.integers("kernel_size");
  return call.has(1) ? call.amounts(1) : Amounts(stated.begin(), stated.end());
}

Expr pool(const Call& call, const Expr& x, bool is_max) {
  const bool is_adaptive = call.flag("adaptive");
  const bool is_global = call.flag("global_pooling");
  if (is_global && !is_adaptive) return global_pool(x, is_max);
  if (is_adaptive && !is_max) return is_global ? x : adaptive_pool(call, x, kernel_of(call), false);

  const Operand kernel = joined(is_global ? spatial_sizes(call) : kernel_of(call));
  if (kernel.integers() == nullptr)
    fail(ErrorKind::model, "its kernel's size is computed, and ONNX needs a constant there");
  std::vector<Axis> axes;
  for (Window& window : read_windows(call, *kernel.integers())) {
    // For a maximum, `adaptive` sets the number of windows, but leaves them as they are.
    if (is_adaptive) window.before = window.after = 0;
    axes.push_back(is_adaptive ? Axis{window, window.kernel} : with_steps(window, call.flag("ceil_mode")));
  }
  return sliding_pool(call, x, std::move(axes), is_max, !is_adaptive);
}

Lowered any_pool(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) { return pool(call, x, call.text("pooling_type") == "max"); });
}

/// Without its indices.
Lowered max_pool_with_index(const Call& call) {
  return call.flag("adaptive") ? adaptive_pool(call, call[0], kernel_of(call), true) : pool(call, call[0], true);
}

// clang-format off
constexpr Table<Converter> kPoolingConverters{
    {{"max_pool2d_with_index"}, max_pool_with_index},
    {{"pool2d", "pool3d"}, any_pool},
};
// clang-format on

}  // namespace

Converters pooling_converters() { return kPoolingConverters; }

}  // namespace tercel::paddle
