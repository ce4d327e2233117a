// The modules of torch.nn.

#include <fmt/core.h>

#include <array>

#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

Expr sequence(const Part& m, const Expr& x) {
  const std::vector<Part> steps = m.children();
  Expr y = x;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].type() == "Conv2d" && i + 1 < steps.size() && steps[i + 1].type() == "BatchNorm2d") {
      Convolution folded = read_convolution(steps[i]);
      folded.fold(read_batch_norm(steps[++i]));
      y = folded(y);
    } else {
      y = steps[i](y);
    }
  }
  return y;
}

Expr transposed_convolution(const Part& m, const Expr& x) {
  const Convolution conv = read_convolution(m);
  Operands inputs{x, x.constant(conv.weights)};
  if (conv.bias) inputs.emplace_back(x.constant(*conv.bias));
  return op("ConvTranspose", inputs,
            {integers_attribute("kernel_shape", m.pair("kernel_size")), integers_attribute("strides", conv.strides),
             integers_attribute("pads", {conv.padding[0], conv.padding[1], conv.padding[0], conv.padding[1]}),
             integers_attribute("dilations", conv.dilations),
             integers_attribute("output_padding", m.pair("output_padding")), integer_attribute("group", conv.groups)});
}

Expr maximum_pool(const Part& m, const Expr& x) {
  if (m.pair("dilation") != Index{1, 1}) m.refuse("a dilated pool is not supported");
  return max_pool(x, {m.pair("kernel_size"), m.pair("stride"), m.pair("padding"), m.flag("ceil_mode")});
}

Expr adaptive_average(const Part& m, const Expr& x) {
  if (m.pair("output_size") != Index{1, 1}) m.refuse("only an output of size 1 is supported");
  return op("GlobalAveragePool", {x});
}

Expr zero_pad(const Part& m, const Expr& x) {
  const Index sides = m.integers("padding");  // Left, right, top, bottom.
  if (sides.size() != 4) m.refuse("its padding is not that of four sides");
  return op("Pad", {x, Index{0, 0, sides[2], sides[0], 0, 0, sides[3], sides[1]}});
}

Expr upsample(const Part& m, const Expr& x) {
  const std::string_view mode = m.attribute("mode").text;
  if (mode != "nearest" && mode != "bilinear") m.refuse(fmt::format("its mode '{}' is not supported", mode));
  const float factor = m.real("scale_factor");
  return resize_by(x, factor, factor, mode == "nearest" ? "nearest" : "linear", m.flag("align_corners"));
}

Expr leaky_relu(const Part& m, const Expr& x) {
  return op("LeakyRelu", {x}, {real_attribute("alpha", m.real("negative_slope"))});
}

// clang-format off
constexpr auto kModules = std::to_array<ModuleClass>({
    {"Sequential", sequence},
    {"Identity Silence Dropout", [](const Part&, const Expr& x) { return x; }},
    {"Conv2d", [](const Part& m, const Expr& x) { return read_convolution(m)(x); }},
    {"ConvTranspose2d DWConvTranspose2d", transposed_convolution},
    {"BatchNorm2d", [](const Part& m, const Expr& x) { return read_batch_norm(m)(x); }},
    {"Linear NonDynamicallyQuantizableLinear", [](const Part& m, const Expr& x) { return read_linear(m, x.builder())(x); }},
    {"LayerNorm", [](const Part& m, const Expr& x) { return layer_norm(x, m.tensor("weight"), m.tensor("bias"), m.real("eps")); }},
    {"MaxPool2d", maximum_pool},
    {"AdaptiveAvgPool2d", adaptive_average},
    {"ZeroPad2d", zero_pad},
    {"Upsample", upsample},
    {"SiLU", [](const Part&, const Expr& x) { return silu(x); }},
    {"ReLU", [](const Part&, const Expr& x) { return relu(x); }},
    {"ReLU6", [](const Part&, const Expr& x) { return clip(x, 0, 6); }},
    {"LeakyReLU", leaky_relu},
    {"Sigmoid", [](const Part&, const Expr& x) { return sigmoid(x); }},
    {"Hardswish", [](const Part&, const Expr& x) { return x * op("HardSigmoid", {x}, {real_attribute("alpha", 1.0F / 6)}); }},
    {"Mish", [](const Part&, const Expr& x) { return x * op("Tanh", {op("Softplus", {x})}); }},
    {"GELU", [](const Part& m, const Expr& x) { return m.attribute("approximate").text == "tanh" ? gelu_by_tanh(x) : gelu(x); }},
});
// clang-format on

}  // namespace

Convolution read_convolution(const Part& conv) {
  if (conv.type() != "Conv2d" && !conv.type().ends_with("ConvTranspose2d")) {
    conv.refuse("Tercel does not know this module as a convolution. Export the model to ONNX, and give that file");
  }
  const std::string_view padding_mode = conv.attribute("padding_mode").text;
  if (padding_mode != "zeros") conv.refuse(fmt::format("its padding mode '{}' is not supported", padding_mode));
  return {conv.tensor("weight"), conv.find_tensor("bias"), conv.pair("stride"),
          conv.pair("padding"),  conv.pair("dilation"),    conv.integer("groups", 1)};
}

BatchNorm read_batch_norm(const Part& norm) {
  if (norm.type() != "BatchNorm2d" && norm.type() != "SyncBatchNorm") {
    norm.refuse("Tercel does not know this module as a BatchNorm. Export the model to ONNX, and give that file");
  }
  return {norm.tensor("weight"), norm.tensor("bias"), norm.tensor("running_mean"), norm.tensor("running_var"),
          norm.real("eps")};
}

Linear read_linear(const Part& linear, GraphBuilder& builder) {
  return {builder, linear.tensor("weight"), linear.find_tensor("bias")};
}

Expr self_attention(const Part& attention, const Expr& tokens, const Expr& position) {
  const std::int64_t width = attention.integer("embed_dim", 1);
  const Tensor weights = attention.tensor("in_proj_weight").reshaped({3, width, width});
  const Tensor biases = attention.tensor("in_proj_bias").reshaped({3, width});
  const auto project = [&](int index, const Expr& x) { return Linear(x.builder(), weights[index], biases[index])(x); };
  const Expr placed = tokens + position;
  const Exprs parts{project(0, placed), project(1, placed), project(2, tokens)};
  return attention["out_proj"](attend(parts[0], parts[1], parts[2], width, attention.integer("num_heads", 1)));
}

std::span<const ModuleClass> torch_modules() { return kModules; }

}  // namespace tercel
