// torchvision's operators, and the blocks of the backbones that Ultralytics' TorchVision layer can hold.

#include <array>

#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

/// ResNet's and ResNeXt's, with two convolutions or three.
Expr residual_block(const Part& m, const Expr& x) {
  const Part act = m["relu"];
  Expr y = convolve_and_normalize(m["conv2"], m["bn2"], act(convolve_and_normalize(m["conv1"], m["bn1"], x)));
  if (m.has("conv3")) y = convolve_and_normalize(m["conv3"], m["bn3"], act(y));
  return act(y + (m.has("downsample") ? m["downsample"](x) : x));
}

Expr shuffle_block(const Part& m, const Expr& x) {
  if (m.integer("stride", 1) > 1) return shuffle_channels(join({m["branch1"](x), m["branch2"](x)}), 2);
  const Exprs halves = halve(x);
  return shuffle_channels(join({halves[0], m["branch2"](halves[1])}), 2);
}

/// MobileNet's, MnasNet's and EfficientNet's, which differ in their names. ShuffleNet has a class of the same name.
Expr inverted_residual(const Part& m, const Expr& x) {
  if (m.has("branch2")) return shuffle_block(m, x);
  std::string_view steps = m.has("conv") ? "conv" : "block";
  if (m.has("layers")) steps = "layers";
  const Expr y = m[steps](x);
  return m.flag("use_res_connect") || m.flag("apply_residual") ? x + y : y;
}

Expr squeeze_and_excite(const Part& m, const Expr& x) {
  return x * m["scale_activation"](m["fc2"](m["activation"](m["fc1"](m["avgpool"](x)))));
}

Expr convnext_block(const Part& m, const Expr& x) { return x + m["block"](x) * x.constant(m.tensor("layer_scale")); }

Expr regnet_block(const Part& m, const Expr& x) {
  const Expr y = m["f"](x);
  return m["activation"](y + (m.has("proj") ? m["proj"](x) : x));
}

Expr dense_layer(const Part& m, const Expr& x) {
  return m["conv2"](m["relu2"](convolve_and_normalize(m["conv1"], m["norm2"], m["relu1"](m["norm1"](x)))));
}

Expr dense_block(const Part& m, const Expr& x) {
  Expr all = x;
  for (const Part& layer : m.children()) all = join({all, layer(all)});
  return all;
}

Expr fire(const Part& m, const Expr& x) {
  const Expr squeezed = m["squeeze_activation"](m["squeeze"](x));
  return join(
      {m["expand1x1_activation"](m["expand1x1"](squeezed)), m["expand3x3_activation"](m["expand3x3"](squeezed))});
}

constexpr Table<ModuleClass> kTorchvisionBlocks{
    {{"Conv2dNormActivation", "ConvNormActivation", "MLP", "SimpleStemIN", "AnyStage", "BottleneckTransform",
      "_Transition"},
     sequence},
    {{"StochasticDepth", "DropBlock2d"}, unchanged},
    {{"FrozenBatchNorm2d"}, [](const Part& m, const Expr& x) { return read_batch_norm(m)(x); }},
    {{"LayerNorm2d"}, channel_layer_norm},
    {{"Permute"}, [](const Part& m, const Expr& x) { return transpose(x, m.integers("dims")); }},
    {{"SqueezeExcitation"}, squeeze_and_excite},
    {{"BasicBlock", "Bottleneck"}, residual_block},
    {{"InvertedResidual", "_InvertedResidual", "MBConv", "FusedMBConv"}, inverted_residual},
    {{"CNBlock"}, convnext_block},
    {{"ResBottleneckBlock"}, regnet_block},
    {{"_DenseLayer"}, dense_layer},
    {{"_DenseBlock"}, dense_block},
    {{"Fire"}, fire},
};

}  // namespace

std::span<const ModuleClass> torchvision_blocks() { return kTorchvisionBlocks; }

}  // namespace tercel
