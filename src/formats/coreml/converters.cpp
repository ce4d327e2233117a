#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "formats/coreml/call.h"
#include "formats/slicing.h"

namespace tercel::coreml {
namespace {

[[noreturn]] void refuse(std::string_view what) { fail(ErrorKind::model, "Tercel does not convert it {}", what); }

std::vector<Attribute> axis_of(const Call& call, std::int64_t fallback) {
  return {integer_attribute("axis", call.integer("axis", fallback))};
}

/// Strides and padding, for two axes.
std::vector<Attribute> window_of(const Call& call) {
  if (call["x"].shape.size() != 4) refuse("for other than four axes");
  std::vector<Attribute> attributes{integers_attribute("strides", call.integers("strides", {1, 1}))};
  const std::string padding = call.text("pad_type", "valid");
  if (padding == "custom") {
    const Index pad = call.integers("pad", {0, 0, 0, 0});  // Before and after, axis by axis.
    if (pad.size() != 4) refuse("with this padding");
    attributes.push_back(integers_attribute("pads", {pad[0], pad[2], pad[1], pad[3]}));
  } else if (padding != "valid") {
    attributes.push_back(string_attribute("auto_pad", padding == "same" ? "SAME_UPPER" : "SAME_LOWER"));
  }
  return attributes;
}

Exprs convolve(const Call& call) {
  std::vector<Attribute> attributes = window_of(call);
  attributes.push_back(integers_attribute("dilations", call.integers("dilations", {1, 1})));
  attributes.push_back(integer_attribute("group", call.integer("groups", 1)));
  Operands inputs{call.expr(), call.expr("weight")};
  if (call.has("bias")) inputs.emplace_back(call.expr("bias"));
  return {op(call.type() == "conv" ? "Conv" : "ConvTranspose", inputs, std::move(attributes))};
}

Exprs pool(const Call& call) {
  std::vector<Attribute> attributes = window_of(call);
  attributes.push_back(integers_attribute("kernel_shape", call.integers("kernel_sizes")));
  attributes.push_back(integer_attribute("ceil_mode", call.integer("ceil_mode", 0)));
  if (call.type() == "max_pool") return {op("MaxPool", {call.expr()}, std::move(attributes))};
  attributes.push_back(integer_attribute("count_include_pad", call.flag("exclude_padding_from_average") ? 0 : 1));
  return {op("AveragePool", {call.expr()}, std::move(attributes))};
}

Exprs upsample(const Call& call) {
  const bool is_linear = call.type() == "upsample_bilinear";
  return {resize_by(call.expr(), call.real("scale_factor_height", 1), call.real("scale_factor_width", 1),
                    is_linear ? "linear" : "nearest", is_linear && call.integer("align_corners", 1) != 0)};
}

Exprs normalise_batch(const Call& call) {
  const auto or_else = [&](std::string_view name, float value) {
    return call.has(name) ? call.expr(name) : expand(value, {size_of(call.expr("mean"), 0)});
  };
  return {op("BatchNormalization",
             {call.expr(), or_else("gamma", 1), or_else("beta", 0), call.expr("mean"), call.expr("variance")},
             {real_attribute("epsilon", call.real("epsilon", 1e-5F))})};
}

Exprs multiply_matrices(const Call& call) {
  const auto side = [&](std::string_view name, std::string_view transposed) {
    Index order(call[name].shape.size());
    if (!call.flag(transposed) || order.size() < 2) return call.expr(name);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - 2], order.back());
    return transpose(call.expr(name), order);
  };
  return {matmul(side("x", "transpose_x"), side("y", "transpose_y"))};
}

Exprs linear(const Call& call) {
  const Expr product = matmul(call.expr(), transpose(call.expr("weight"), {1, 0}));
  return {call.has("bias") ? product + call.expr("bias") : product};
}

Exprs divide_down(const Call& call) {
  const Expr quotient = op("Floor", {to_float(call.expr()) / to_float(call.expr("y"))});
  return {cast(quotient, call.result().element)};
}

Exprs remainder(const Call& call) { return {call.expr() - divide_down(call).front() * call.expr("y")}; }

Exprs convert(const Call& call) {
  return {call["x"].element == call.result().element ? call.expr() : cast(call.expr(), call.result().element)};
}

Exprs reduce(const Call& call, const std::string& type) {
  const Attribute keep = integer_attribute("keepdims", call.integer("keep_dims", 0));
  if (type == "ArgMax") return {op(type, {call.expr()}, {keep, axis_of(call, -1).front()})};
  if (type == "ReduceSum" || !call.has("axes")) return {op(type, {call.expr(), call.optional("axes")}, {keep})};
  return {op(type, {call.expr()}, {keep, integers_attribute("axes", call.integers("axes"))})};
}

Exprs largest(const Call& call) {
  std::vector<Attribute> attributes = axis_of(call, -1);
  attributes.push_back(integer_attribute("largest", call.flag("ascending") ? 0 : 1));
  const Operand count = call.has("k") ? Operand(reshape(call.expr("k"), {1})) : Operand(1);
  return op_with_outputs(2, "TopK", {call.expr(), count}, std::move(attributes));
}

Exprs join(const Call& call) {
  if (call.flag("interleave")) refuse("interleaved");
  Exprs parts = call.exprs("values");
  const std::int64_t axis = call.integer("axis", 0);
  // Sizes are joined into a shape as scalars.
  if (call.type() == "stack" || call["values"].shape.empty()) {
    for (Expr& part : parts) part = unsqueeze(part, axis);
  } else if (call.result().shape.size() == 1) {
    for (Expr& part : parts) part = reshape(part, {-1});
  }
  return {concat(parts, axis)};
}

Exprs split(const Call& call) {
  return op_with_outputs(call.result_count(), "Split", {call.expr(), call.optional("split_sizes")}, axis_of(call, 0));
}

Exprs slice_by_index(const Call& call) {
  const auto mask = [&](std::string_view name) {
    std::uint64_t bits = 0;
    const Index flags = call.integers(name);
    for (std::size_t axis = 0; axis < std::min<std::size_t>(flags.size(), 64); ++axis)
      bits |= std::uint64_t{flags[axis] != 0} << axis;
    return bits;
  };
  const auto bound = [&](std::string_view name) {
    return call[name].is_fixed() ? Operand(call.integers(name)) : Operand(call.expr(name));
  };
  return {strided_slice(call.expr(),
                        {bound("begin"), bound("end"), call.integers("stride", Index(call["x"].shape.size(), 1)),
                         mask("begin_mask"), mask("end_mask"), mask("squeeze_mask")})};
}

Exprs gather(const Call& call) {
  if (call.integer("batch_dims", 0) != 0) refuse("with batch_dims");
  return {op("Gather", {call.expr(), call.expr("indices")}, axis_of(call, 0))};
}

Exprs pad(const Call& call) {
  if (call.text("mode", "constant") != "constant") refuse("in this mode");
  const Index pairs = call.integers("pad");  // For the last axes.
  const std::size_t rank = call["x"].shape.size();
  if (pairs.size() > 2 * rank || pairs.size() % 2 != 0) refuse("with this padding");
  Index pads(2 * rank);
  for (std::size_t i = 0; i < pairs.size(); ++i) pads[i % 2 * rank + rank - pairs.size() / 2 + i / 2] = pairs[i];
  return {op("Pad", {call.expr(), pads, call.optional("constant_val")})};
}

struct Renamed {
  std::string_view type;
  const char* standard;
};

// These take x, and y if they have it, as ONNX's do.
constexpr auto kRenamed = std::to_array<Renamed>({
    {"abs", "Abs"},         {"add", "Add"},           {"cos", "Cos"},
    {"equal", "Equal"},     {"exp", "Exp"},           {"floor", "Floor"},
    {"greater", "Greater"}, {"identity", "Identity"}, {"greater_equal", "GreaterOrEqual"},
    {"less", "Less"},       {"logical_and", "And"},   {"less_equal", "LessOrEqual"},
    {"logical_not", "Not"}, {"maximum", "Max"},       {"minimum", "Min"},
    {"mul", "Mul"},         {"pow", "Pow"},           {"real_div", "Div"},
    {"relu", "Relu"},       {"shape", "Shape"},       {"sigmoid", "Sigmoid"},
    {"sin", "Sin"},         {"softplus", "Softplus"}, {"sqrt", "Sqrt"},
    {"sub", "Sub"},         {"tanh", "Tanh"},
});

Exprs rename(const Call& call) {
  Operands inputs{call.expr()};
  if (call.has("y")) inputs.emplace_back(call.expr("y"));
  return {op(std::ranges::find(kRenamed, call.type(), &Renamed::type)->standard, inputs)};
}

const std::map<std::string_view, Converter>& converters() {
  // clang-format off
  static const std::map<std::string_view, Converter> by_type{
    {"avg_pool", pool},
    {"batch_norm", normalise_batch},
    {"cast", convert},
    {"clip", [](const Call& c) { return Exprs{op("Clip", {c.expr(), c.expr("alpha"), c.expr("beta")})}; }},
    {"concat", join},
    {"conv", convolve},
    {"conv_transpose", convolve},
    {"expand_dims", [](const Call& c) { return Exprs{op("Unsqueeze", {c.expr(), c.integers("axes")})}; }},
    {"fill", [](const Call& c) { return Exprs{expand(c.has("value") ? c.optional("value") : 0.0F, {c.expr("shape")})}; }},
    {"floor_div", divide_down},
    {"gather", gather},
    {"gather_along_axis", [](const Call& c) { return Exprs{op("GatherElements", {c.expr(), c.expr("indices")}, axis_of(c, 0))}; }},
    {"gather_nd", [](const Call& c) { return Exprs{op("GatherND", {c.expr(), c.expr("indices")}, {integer_attribute("batch_dims", c.integer("batch_dims", 0))})}; }},
    {"leaky_relu", [](const Call& c) { return Exprs{op("LeakyRelu", {c.expr()}, {real_attribute("alpha", c.real("alpha", 0.01F))})}; }},
    {"linear", linear},
    {"matmul", multiply_matrices},
    {"max_pool", pool},
    {"mod", remainder},
    {"pad", pad},
    {"range_1d", [](const Call& c) { return Exprs{op("Range", {c.expr("start"), c.expr("end"), c.expr("step")})}; }},
    {"reduce_argmax", [](const Call& c) { return reduce(c, "ArgMax"); }},
    {"reduce_max", [](const Call& c) { return reduce(c, "ReduceMax"); }},
    {"reduce_mean", [](const Call& c) { return reduce(c, "ReduceMean"); }},
    {"reduce_sum", [](const Call& c) { return reduce(c, "ReduceSum"); }},
    {"relu6", [](const Call& c) { return Exprs{clip(c.expr(), 0, 6)}; }},
    {"reshape", [](const Call& c) { return Exprs{reshape(c.expr(), {c.expr("shape")})}; }},
    {"select", [](const Call& c) { return Exprs{op("Where", {c.expr("cond"), c.expr("a"), c.expr("b")})}; }},
    {"silu", [](const Call& c) { return Exprs{c.expr() * sigmoid(c.expr())}; }},
    {"slice_by_index", slice_by_index},
    {"softmax", [](const Call& c) { return Exprs{softmax(c.expr(), c.integer("axis", -1))}; }},
    {"split", split},
    {"squeeze", [](const Call& c) { return Exprs{op("Squeeze", {c.expr(), c.optional("axes")})}; }},
    {"stack", join},
    {"tile", [](const Call& c) { return Exprs{op("Tile", {c.expr(), c.expr("reps")})}; }},
    {"topk", largest},
    {"transpose", [](const Call& c) { return Exprs{transpose(c.expr(), from_start(c.integers("perm")))}; }},
    {"upsample_bilinear", upsample},
    {"upsample_nearest_neighbor", upsample},
  };
  // clang-format on
  return by_type;
}

}  // namespace

Converter find_converter(std::string_view type) {
  if (std::ranges::count(kRenamed, type, &Renamed::type) > 0) return rename;
  const auto found = converters().find(type);
  return found == converters().end() ? nullptr : found->second;
}

}  // namespace tercel::coreml
