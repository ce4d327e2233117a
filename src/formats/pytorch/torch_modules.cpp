// The containers, convolutions and linear layers of torch.nn.

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

Fill fill_of(const Part& conv) {
  const std::string_view mode = conv.text("padding_mode");
  if (mode == "zeros") return Fill::constant;
  if (mode == "reflect") return Fill::reflect;
  if (mode == "replicate") return Fill::replicate;
  if (mode == "circular") return Fill::circular;
  conv.refuse(fmt::format("its padding mode '{}' is unknown", mode));
}

Expr fully_connected(const Part& m, const Expr& x) { return read_linear(m, x.builder())(x); }

constexpr Table<ModuleClass> kTorchModules{
    {{"Sequential"}, sequence},
    {{"Identity", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "AlphaDropout", "FeatureAlphaDropout"}, unchanged},
    {{"Conv2d"}, [](const Part& m, const Expr& x) { return read_convolution(m)(x); }},
    {{"ConvTranspose2d"}, transposed_convolution},
    {{"Linear", "NonDynamicallyQuantizableLinear", "_LinearWithBias"}, fully_connected},
};

}  // namespace

Expr sequence(const Part& m, const Expr& x) {
  const std::vector<Part> steps = m.children();
  Expr y = x;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].type() == "Conv2d" && i + 1 < steps.size() && is_batch_norm(steps[i + 1])) {
      y = convolve_and_normalize(steps[i], steps[i + 1], y);
      ++i;
    } else {
      y = steps[i](y);
    }
  }
  return y;
}

Expr transposed_convolution(const Part& m, const Expr& x) {
  const Index padding = m.pair("padding");
  Operands inputs{x, x.constant(m.tensor("weight"))};
  if (const std::optional<Tensor> bias = m.find_tensor("bias")) inputs.emplace_back(x.constant(*bias));
  return op("ConvTranspose", inputs,
            {integers_attribute("kernel_shape", m.pair("kernel_size")), integers_attribute("strides", m.pair("stride")),
             integers_attribute("pads", {padding[0], padding[1], padding[0], padding[1]}),
             integers_attribute("dilations", m.pair("dilation")),
             integers_attribute("output_padding", m.pair("output_padding")),
             integer_attribute("group", m.integer("groups", 1))});
}

Convolution read_convolution(const Part& conv) {
  if (conv.type() != "Conv2d") {
    conv.refuse("Tercel does not know this module as a convolution. Export the model to ONNX, and give that file");
  }
  Convolution result{.weights = conv.tensor("weight"),
                     .bias = conv.find_tensor("bias"),
                     .strides = conv.pair("stride"),
                     .dilations = conv.pair("dilation"),
                     .groups = conv.integer("groups", 1)};
  const bool is_named = !conv.text("padding").empty();  // "same" or "valid", which PyTorch has worked out.
  if (is_named || fill_of(conv) != Fill::constant) {
    result.margins = read_margins(conv, "_reversed_padding_repeated_twice", fill_of(conv));
  } else {
    result.padding = conv.pair("padding");
  }
  return result;
}

bool is_batch_norm(const Part& m) { return is_one_of(m.type(), {"BatchNorm2d", "SyncBatchNorm", "FrozenBatchNorm2d"}); }

Expr convolve_and_normalize(const Part& conv, const Part& norm, const Expr& x) {
  if (conv.type() != "Conv2d" || !is_batch_norm(norm)) return norm(conv(x));
  Convolution folded = read_convolution(conv);
  folded.fold(read_batch_norm(norm));
  return folded(x);
}

Linear read_linear(const Part& linear, GraphBuilder& builder) {
  return {builder, linear.tensor("weight"), linear.find_tensor("bias")};
}

Expr multihead_attention(const Part& m, const Expr& queries, const Expr& keys, const Expr& values) {
  return m["out_proj"](attend_with(m.tensor("in_proj_weight"), m.tensor("in_proj_bias"), {queries, keys, values},
                                   m.integer("embed_dim", 1), m.integer("num_heads", 1)));
}

Expr self_attention(const Part& attention, const Expr& tokens, const Expr& position) {
  const Expr placed = tokens + position;
  return multihead_attention(attention, placed, placed, tokens);
}

std::span<const ModuleClass> torch_modules() { return kTorchModules; }

}  // namespace tercel
