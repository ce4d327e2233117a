// Ultralytics' blocks of convolutions.

#include <array>

#include "base/limits.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

BatchNorm foldable(const Part& norm) {
  if (!is_batch_norm(norm))
    norm.refuse("only a BatchNorm can be folded here. Export the model to ONNX, and give that file");
  return read_batch_norm(norm);
}

/// A Conv's convolution with its BatchNorm folded in. A model that was fused before it was saved has none left.
Convolution folded(const Part& m) {
  if (m.type() == "Conv2d") return read_convolution(m);
  Convolution conv = read_convolution(m["conv"]);
  if (m.type() == "Conv2" && m.has("cv2")) conv.absorb(read_convolution(m["cv2"]));
  if (m.has("bn")) conv.fold(foldable(m["bn"]));
  return conv;
}

Expr conv(const Part& m, const Expr& x) {
  return m["act"](m.has("bn") ? convolve_and_normalize(m["conv"], m["bn"], x) : m["conv"](x));
}

Expr conv_transpose(const Part& m, const Expr& x) {
  const Expr enlarged = m["conv_transpose"](x);
  return m["act"](m.has("bn") ? m["bn"](enlarged) : enlarged);
}

/// Each corner of the blocks of 2 x 2 pixels becomes a map, down the left column and then down the right.
Expr focus(const Part& m, const Expr& x) {
  const auto corner = [&](std::int64_t row, std::int64_t column) {
    return op("Slice", {x, Index{row, column}, Index{kToTheEnd, kToTheEnd}, Index{2, 3}, Index{2, 2}});
  };
  return m["conv"](join({corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)}));
}

/// An activation whose steepness and asymmetry are learnt.
Expr aglu(const Part& m, const Expr& x) {
  constexpr float kLeastAsymmetry = 1e-4F;
  const Expr asymmetry = op("Max", {x.constant(m.tensor("lambd")), kLeastAsymmetry});
  const Expr steep = x * x.constant(m.tensor("kappa"));
  return op("Exp", {m["act"](steep - op("Log", {asymmetry})) / asymmetry});
}

Expr rep_conv(const Part& m, const Expr& x) {
  if (m.has("conv")) return m["act"](folded(m["conv"])(x));
  Convolution sum = folded(m["conv1"]);
  sum.absorb(folded(m["conv2"]));
  if (m.has("bn")) {
    if (sum.weights.shape()[0] != sum.weights.shape()[1] * sum.groups) m.refuse("its shortcut changes the channels");
    Convolution shortcut = Convolution::identity(sum.weights.shape()[0], sum.groups);
    shortcut.fold(foldable(m["bn"]));
    sum.absorb(shortcut);
  }
  return m["act"](sum(x));
}

Expr rep_vgg_depthwise(const Part& m, const Expr& x) {
  Convolution sum = folded(m["conv"]);
  if (m.has("conv1")) sum.absorb(folded(m["conv1"]));
  return m["act"](sum(x));
}

Expr bottleneck(const Part& m, const Expr& x) { return with_shortcut(m, x, m["cv2"](m["cv1"](x))); }

Expr c3(const Part& m, const Expr& x) { return m["cv3"](join({m["m"](m["cv1"](x)), m["cv2"](x)})); }

Expr c3f(const Part& m, const Expr& x) {
  return m["cv3"](join(chained({m["cv2"](x), m["cv1"](x)}, m["m"].children())));
}

Expr bottleneck_csp(const Part& m, const Expr& x) {
  return m["cv4"](m["act"](m["bn"](join({m["cv3"](m["m"](m["cv1"](x))), m["cv2"](x)}))));
}

Expr c2f(const Part& m, const Expr& x) { return m["cv2"](join(chained(halve(m["cv1"](x)), m["m"].children()))); }

Expr c2(const Part& m, const Expr& x) {
  const Exprs halves = halve(m["cv1"](x));
  return m["cv2"](join({m["m"](halves[0]), halves[1]}));
}

Expr sppf(const Part& m, const Expr& x) {
  const std::int64_t pools = m.integer("n", 0, 3);
  if (std::cmp_greater(pools, limits::kModuleEntries)) m.refuse("it has too many pools");
  return with_shortcut(m, x, m["cv2"](join(chained({m["cv1"](x)}, std::vector(pools, m["m"])))));
}

Expr spp_elan(const Part& m, const Expr& x) {
  return m["cv5"](join(chained({m["cv1"](x)}, {m["cv2"], m["cv3"], m["cv4"]})));
}

Expr spp(const Part& m, const Expr& x) {
  Exprs maps{m["cv1"](x)};
  for (const Part& pool : m["m"].children()) maps.push_back(pool(maps.front()));
  return m["cv2"](join(maps));
}

Expr ghost_conv(const Part& m, const Expr& x) { return join(chained({m["cv1"](x)}, {m["cv2"]})); }

Expr ghost_bottleneck(const Part& m, const Expr& x) { return m["conv"](x) + m["shortcut"](x); }

Expr elan(const Part& m, const Expr& x) { return m["cv4"](join(chained(halve(m["cv1"](x)), {m["cv2"], m["cv3"]}))); }

Expr smoothed(const Expr& x) { return average_pool(x, {.size = {2, 2}, .strides = {1, 1}}); }

Expr a_down(const Part& m, const Expr& x) {
  const Exprs halves = halve(smoothed(x));
  return join(
      {m["cv1"](halves[0]), m["cv2"](max_pool(halves[1], {.size = {3, 3}, .strides = {2, 2}, .padding = {1, 1}}))});
}

Expr hg_stem(const Part& m, const Expr& x) {
  const auto widened = [](const Expr& map) { return padded(map, {{0, 0}, {1, 1}}); };
  const Expr stem = widened(m["stem1"](x));
  return m["stem4"](m["stem3"](join({m["pool"](stem), m["stem2b"](widened(m["stem2a"](stem)))})));
}

Expr hg_block(const Part& m, const Expr& x) {
  return with_shortcut(m, x, m["ec"](m["sc"](join(chained({x}, m["m"].children())))));
}

Expr rep_c3(const Part& m, const Expr& x) { return m["cv3"](m["m"](m["cv1"](x)) + m["cv2"](x)); }

Expr resnet_block(const Part& m, const Expr& x) { return relu(m["cv3"](m["cv2"](m["cv1"](x))) + m["shortcut"](x)); }

Expr backbone(const Part& m, const Expr& x) {
  if (m.flag("split")) m.refuse("it gives a list of maps, so it must be a layer of its own");
  return m["m"](x);
}

constexpr Table<ModuleClass> kConvolutionBlocks{
    {{"Conv", "DWConv"}, conv},
    {{"Conv2"}, [](const Part& m, const Expr& x) { return m["act"](folded(m)(x)); }},
    {{"ConvTranspose"}, conv_transpose},
    {{"DWConvTranspose2d"}, transposed_convolution},
    {{"Focus"}, focus},
    {{"AGLU"}, aglu},
    {{"Silence"}, unchanged},
    {{"RepConv"}, rep_conv},
    {{"RepVGGDW"}, rep_vgg_depthwise},
    {{"Bottleneck", "RepBottleneck"}, bottleneck},
    {{"BottleneckCSP"}, bottleneck_csp},
    {{"C1"}, [](const Part& m, const Expr& x) { return plus_own(m["m"], m["cv1"](x)); }},
    {{"C3", "C3k", "C3x", "C3Ghost", "C3TR", "RepCSP"}, c3},
    {{"C3f"}, c3f},
    {{"C2f", "C3k2", "C2fCIB", "C2fPSA"}, c2f},
    {{"C2"}, c2},
    {{"SPPF"}, sppf},
    {{"SPPELAN"}, spp_elan},
    {{"SPP"}, spp},
    {{"GhostConv"}, ghost_conv},
    {{"GhostBottleneck"}, ghost_bottleneck},
    {{"RepNCSPELAN4", "ELAN1"}, elan},
    {{"AConv"}, [](const Part& m, const Expr& x) { return m["cv1"](smoothed(x)); }},
    {{"ADown"}, a_down},
    {{"CBLinear"}, [](const Part& m, const Expr& x) { return m["conv"](x); }},  // CBFuse takes its pieces.
    {{"SCDown"}, [](const Part& m, const Expr& x) { return m["cv2"](m["cv1"](x)); }},
    {{"CIB"}, [](const Part& m, const Expr& x) { return with_shortcut(m, x, m["cv1"](x)); }},
    {{"HGStem"}, hg_stem},
    {{"HGBlock"}, hg_block},
    {{"LightConv"}, [](const Part& m, const Expr& x) { return m["conv2"](m["conv1"](x)); }},
    {{"RepC3"}, rep_c3},
    {{"ResNetLayer"}, [](const Part& m, const Expr& x) { return m["layer"](x); }},
    {{"ResNetBlock"}, resnet_block},
    {{"Proto"}, proto},
    {{"TorchVision"}, backbone},
};

}  // namespace

Expr proto(const Part& m, const Expr& x) { return m["cv3"](m["cv2"](m["upsample"](m["cv1"](x)))); }

std::span<const ModuleClass> convolution_blocks() { return kConvolutionBlocks; }

}  // namespace tercel
