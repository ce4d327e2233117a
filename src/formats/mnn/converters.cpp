#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "formats/mnn/call.h"
#include "formats/slicing.h"

namespace tercel::mnn {
namespace {

std::vector<Attribute> along(std::int64_t axis) { return {integer_attribute("axis", axis)}; }

/// MNN takes a scalar for a list of one, and the reverse.
Expr as_list(const Call& call, std::size_t index) {
  return call.input(index).fixed.rank() == 1 ? call[index] : reshape(call[index], {-1});
}

Expr as_scalar(const Expr& x) { return op("Reshape", {x, Index{}}); }

/// A list that is its second input, or else its first parameter.
Operand list_parameter(const Call& call) {
  return call.inputs.size() > 1 ? Operand(as_list(call, 1)) : Operand(call.numbers(0));
}

std::int64_t axis_input(const Call& call, std::int64_t fallback) {
  return call.inputs.size() > 2 ? call.integer(2) : fallback;
}

Variables pool(const Call& call) {
  enum : std::uint8_t {
    pad_x,
    pad_y,
    global,
    kernel_x,
    kernel_y,
    stride_x,
    stride_y,
    type,
    pad_type,
    ceil = 10,
    pads,
    counts
  };
  constexpr int kPadSame = 2;
  constexpr int kExcludesPadding = 2;
  const FlatTable& table = call.parameters;
  const bool is_max = table.number<std::int8_t>(type) == 0;
  if (table.flag(global)) return call.gives(op(is_max ? "GlobalMaxPool" : "GlobalAveragePool", {call[0]}));
  const auto pair = [&](int x_field) { return Index{call.number(x_field + 1), call.number(x_field)}; };
  std::vector<Attribute> attributes{integers_attribute("kernel_shape", pair(kernel_x)),
                                    integers_attribute("strides", pair(stride_x))};
  const int padding = table.number<std::uint8_t>(pad_type);
  if (padding == kPadSame) {
    attributes.push_back(string_attribute("auto_pad", "SAME_UPPER"));
  } else if (padding == 0) {
    const Index even = pair(pad_x);
    const Index sides = call.numbers(pads);
    attributes.push_back(
        integers_attribute("pads", sides.size() == 4 ? sides : Index{even[0], even[1], even[0], even[1]}));
    attributes.push_back(integer_attribute("ceil_mode", table.flag(ceil, true) ? 1 : 0));
  }
  const int counting = table.number<std::uint8_t>(counts);
  if (!is_max && (counting == 0 ? padding == 0 : counting != kExcludesPadding))
    attributes.push_back(integer_attribute("count_include_pad", 1));
  return call.gives(op(is_max ? "MaxPool" : "AveragePool", {call[0]}, std::move(attributes)));
}

/// ONNX's global pools become this, whatever their rank.
Variables pool_3d(const Call& call) {
  enum : std::uint8_t { type = 3, global = 5 };
  if (!call.parameters.flag(global)) refuse("with a window");
  return call.gives(
      op(call.parameters.number<std::int8_t>(type) == 0 ? "GlobalMaxPool" : "GlobalAveragePool", {call[0]}));
}

Variables interpolate(const Call& call) {
  enum : std::uint8_t {
    width_scale,
    height_scale,
    width,
    height,
    method,
    aligns_corners,
    centres_pixels,
    transform = 10
  };
  enum : std::uint8_t { nearest = 1, linear };
  constexpr std::array kTransforms{"", "align_corners", "half_pixel", "pytorch_half_pixel", "asymmetric"};
  const FlatTable& table = call.parameters;
  std::size_t index = table.number<std::uint8_t>(transform);
  if (index == 0 && table.flag(aligns_corners)) index = 1;
  if (index == 0) index = table.flag(centres_pixels) ? 2 : 4;
  if (index >= kTransforms.size() || (call.number(method) != nearest && call.number(method) != linear))
    refuse("with this method");
  const std::vector<Attribute> attributes{
      string_attribute("mode", call.number(method) == nearest ? "nearest" : "linear"),
      string_attribute("nearest_mode", "floor"),
      string_attribute("coordinate_transformation_mode", kTransforms[index])};
  const auto by = [&](const Expr& scales) { return call.gives(op("Resize", {call[0], {}, scales}, attributes)); };
  const auto to = [&](const Operand& sizes) { return call.gives(op("Resize", {call[0], {}, {}, sizes}, attributes)); };
  if (call.inputs.size() > 1) return call.input(1).is_float ? by(call[1]) : to(call[1]);
  if (call.number(width) > 0)
    return to(list_of({size_of(call[0], 0), size_of(call[0], 1), call.number(height), call.number(width)}));
  const std::array scales{1.0F, 1.0F, table.number<float>(height_scale), table.number<float>(width_scale)};
  return by(call.constant(Tensor::of({4}, scales)));
}

Variables multiply_matrices(const Call& call) {
  const auto side = [&](int index) {
    return call.parameters.flag(index + 1) ? transpose(call[index], {1, 0}) : call[index];
  };
  const Expr product = matmul(side(0), side(1));
  return call.gives(call.inputs.size() > 2 ? product + call[2] : product);
}

Variables reduce(const Call& call) {
  enum : std::uint8_t { operation, axes, keeps_axes = 3 };
  static const std::map<int, const char*> standard{
      {0, "ReduceSum"}, {3, "ReduceMean"}, {4, "ReduceMax"}, {5, "ReduceMin"}, {6, "ReduceProd"}};
  const int code = call.parameters.number<std::uint8_t>(operation);
  if (!standard.contains(code)) refuse(fmt::format("with operation {}", code));
  const Index over = call.inputs.size() > 1 ? call.integers(1) : call.numbers(axes);
  std::vector<Attribute> attributes{integer_attribute("keepdims", call.parameters.flag(keeps_axes) ? 1 : 0)};
  if (code != 0 && !over.empty()) attributes.push_back(integers_attribute("axes", over));
  return call.gives(
      op(standard.at(code), code == 0 ? Operands{call[0], over} : Operands{call[0]}, std::move(attributes)));
}

Variables index_of_largest(const Call& call) {
  constexpr int kAxis = 2;
  return {{op("ArgMax", {call[0]}, {integer_attribute("axis", call.number(kAxis)), integer_attribute("keepdims", 0)}),
           false}};
}

Variables largest(const Call& call) {
  constexpr int kLargest = 2;
  std::vector<Attribute> attributes = along(axis_input(call, -1));
  attributes.push_back(integer_attribute("largest", call.parameters.flag(kLargest, true) ? 1 : 0));
  const Exprs results = op_with_outputs(2, "TopK", {call[0], as_list(call, 1)}, std::move(attributes));
  return {{results[0], call.input().is_float}, {results[1], false}};
}

Variables convert(const Call& call) {
  enum : std::uint8_t { float32 = 1, float64 = 2, boolean = 10, float16 = 19 };
  const std::int64_t type = call.number(1);
  const bool is_float = type == float32 || type == float64 || type == float16;
  if (type == boolean) return {{cast(cast(call[0], ElementType::boolean), ElementType::int64), false}};
  if (is_float == call.input().is_float) return {call.input()};
  return {{cast(call[0], is_float ? ElementType::float32 : ElementType::int64), is_float}};
}

Variables join(const Call& call) {
  Exprs parts;
  for (const Variable& input : call.inputs) parts.push_back(input.expr);
  const bool is_float = call.input().is_float;
  return {{concat(parts, call.number(0)), is_float}};
}

Variables split(const Call& call) {
  enum : std::uint8_t { axis, sizes, source };
  if (call.parameters.number<std::int8_t>(source) == 0) refuse("with Caffe's split points");
  const Index stated = call.numbers(sizes);
  const Operand stated_or_even = stated.size() > 1 ? Operand(stated) : Operand();
  const Operand lengths = call.inputs.size() > 1 ? Operand(call[1]) : stated_or_even;
  Variables parts;
  for (const Expr& part : op_with_outputs(call.output_count, "Split", {call[0], lengths}, along(call.number(axis))))
    parts.push_back({part, call.input().is_float});
  return parts;
}

Variables slice_with_steps(const Call& call) {
  enum : std::uint8_t { whole_begin = 2, whole_end, ellipsis, new_axes, dropped, is_onnx };
  if (call.number(is_onnx) == 1) {
    Operands inputs{call[0]};
    for (std::size_t i = 1; i < call.inputs.size(); ++i) inputs.emplace_back(as_list(call, i));
    return call.gives(op("Slice", inputs));
  }
  if (call.number(ellipsis) != 0 || call.number(new_axes) != 0) refuse("with an ellipsis or new axes");
  const auto mask = [&](int field) { return call.parameters.number<std::uint32_t>(field); };
  return call.gives(strided_slice(call[0], {as_list(call, 1), as_list(call, 2), call.integers(3), mask(whole_begin),
                                            mask(whole_end), mask(dropped)}));
}

/// From a start and a length for each axis. A length of -1 is all the rest.
Variables slice_by_lengths(const Call& call) {
  const Expr start = as_list(call, 1);
  const Expr length = as_list(call, 2);
  return call.gives(op("Slice", {call[0], start, op("Where", {length < 0, op("Shape", {call[0]}), start + length})}));
}

Variables flatten(const Call& call) {
  if (call.number(1) != 0) refuse("with a last axis");
  return call.gives(op("Flatten", {call[0]}, along(call.number(0))));
}

Variables squeeze(const Call& call) {
  const Operand axes = list_parameter(call);
  const bool has_axes = axes.expr() != nullptr || !axes.integers()->empty();
  return call.gives(op("Squeeze", {call[0], has_axes ? axes : Operand()}));
}

Variables pad(const Call& call) {
  if (call.parameters.number<std::int8_t>(0) != 0) refuse("in this mode");
  // Before and after, axis by axis.
  const Expr pads = reshape(transpose(reshape(call[1], {-1, 2}), {1, 0}), {-1});
  return call.gives(op("Pad", {call[0], pads, call.inputs.size() > 2 ? Operand(as_scalar(call[2])) : Operand()}));
}

Variables rectify(const Call& call) {
  const auto slope = call.parameters.number<float>(0);
  return call.gives(slope == 0 ? relu(call[0]) : op("LeakyRelu", {call[0]}, {real_attribute("alpha", slope)}));
}

Variables scale(const Call& call) {
  const auto by_channel = [&](int field) {
    const std::vector<float> values = call.parameters.numbers<float>(field);
    return call.constant(Tensor::of({std::ssize(values), 1, 1}, values));
  };
  const Expr scaled = call[0] * by_channel(1);
  return call.gives(call.parameters.has(2) ? scaled + by_channel(2) : scaled);
}

Variables same(const Call& call) { return {call.input()}; }

/// Between NCHW and its packed form, which has the same axes.
Variables repack(const Call& call) {
  constexpr int kChannelsLast = 1;
  if (call.parameters.number<std::int8_t>(1) == kChannelsLast) refuse("to channels last");
  return same(call);
}

// clang-format off
constexpr auto kOperators = std::to_array<Operator>({
  {2, "ArgMax", index_of_largest},
  {7, "BinaryOp", binary},
  {9, "Cast", convert},
  {10, "Concat", join},
  {11, "Const", constant},
  {12, "Convolution", convolve},
  {13, "ConvolutionDepthwise", convolve},
  {17, "Deconvolution", deconvolve},
  {18, "DeconvolutionDepthwise", deconvolve},
  {26, "ExpandDims", [](const Call& c) { return c.gives(unsqueeze(c[0], c.inputs.size() > 1 ? c.integer(1) : c.number(2))); }},
  {27, "Fill", [](const Call& c) { return Variables{{expand(c[1], {as_list(c, 0)}), c.input(1).is_float}}; }},
  {28, "Flatten", flatten},
  {31, "GatherV2", [](const Call& c) { return c.gives(op("Gather", {c[0], c[1]}, along(axis_input(c, c.number(0))))); }},
  {35, "Interp", interpolate},
  {39, "MatMul", multiply_matrices},
  {45, "Padding", pad},
  {46, "Permute", [](const Call& c) { return c.gives(transpose(c[0], from_start(c.numbers(0)))); }},
  {47, "Pooling", pool},
  {65, "Range", [](const Call& c) { return c.gives(op("Range", {as_scalar(c[0]), as_scalar(c[1]), as_scalar(c[2])})); }},
  {66, "Rank", [](const Call& c) { return Variables{{op("Size", {op("Shape", {c[0]})}), false}}; }},
  {68, "Reduction", reduce},
  {69, "ReLU", rectify},
  {70, "ReLU6", [](const Call& c) { return c.gives(clip(c[0], c.parameters.number<float>(0), c.parameters.number(1, 6.0F))); }},
  {73, "Reshape", [](const Call& c) { return c.gives(reshape(c[0], {list_parameter(c)})); }},
  {77, "Scale", scale},
  {80, "Shape", [](const Call& c) { return Variables{{op("Shape", {c[0]}), false}}; }},
  {81, "Sigmoid", [](const Call& c) { return c.gives(sigmoid(c[0])); }},
  {83, "Slice", split},
  {84, "SliceTf", slice_by_lengths},
  {85, "Softmax", [](const Call& c) { return c.gives(softmax(c[0], c.number(0))); }},
  {90, "Squeeze", squeeze},
  {91, "StridedSlice", slice_with_steps},
  {95, "TanH", [](const Call& c) { return c.gives(op("Tanh", {c[0]})); }},
  {98, "Tile", [](const Call& c) { return c.gives(op("Tile", {c[0], c[1]})); }},
  {99, "TopKV2", largest},
  {100, "Transpose", [](const Call& c) { return c.gives(transpose(c[0], from_start(c.integers(1)))); }},
  {101, "UnaryOp", unary},
  {107, "Unsqueeze", [](const Call& c) { return c.gives(op("Unsqueeze", {c[0], list_parameter(c)})); }},
  {112, "Pooling3D", pool_3d},
  {115, "GatherND", [](const Call& c) { return c.gives(op("GatherND", {c[0], c[1]}, {integer_attribute("batch_dims", c.number(0))})); }},
  {120, "BroadcastTo", [](const Call& c) { return c.gives(expand(c[0], {as_list(c, 1)})); }},
  {129, "ConvertTensor", repack},
  {152, "GatherElements", [](const Call& c) { return c.gives(op("GatherElements", {c[0], c[1]}, along(axis_input(c, 0)))); }},
  {257, "Select", [](const Call& c) { return Variables{{op("Where", {cast(c[0], ElementType::boolean), c[1], c[2]}), c.input(1).is_float}}; }},
  {262, "Identity", same},
});
// clang-format on

}  // namespace

const Operator* find_operator(int type) {
  const auto* found = std::ranges::find(kOperators, type, &Operator::type);
  return found == kOperators.end() ? nullptr : found;
}

}  // namespace tercel::mnn
