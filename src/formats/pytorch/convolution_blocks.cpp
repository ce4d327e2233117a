// Ultralytics' blocks of convolutions.

#include <array>

#include "base/limits.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

/// A Conv's convolution with its BatchNorm folded in. A model that was fused before it was saved has none left.
Convolution folded(const Part& m) {
  if (m.type() == "Conv2d") return read_convolution(m);
  Convolution conv = read_convolution(m["conv"]);
  if (m.has("bn")) conv.fold(read_batch_norm(m["bn"]));
  return conv;
}

Expr conv(const Part& m, const Expr& x) { return m["act"](folded(m)(x)); }

Expr rep_conv(const Part& m, const Expr& x) {
  if (m.has("conv")) return m["act"](folded(m["conv"])(x));
  Convolution sum = folded(m["conv1"]);
  sum.absorb(folded(m["conv2"]));
  if (m.has("bn")) {
    if (sum.weights.shape()[0] != sum.weights.shape()[1] * sum.groups) m.refuse("its shortcut changes the channels");
    Convolution shortcut = Convolution::identity(sum.weights.shape()[0], sum.groups);
    shortcut.fold(read_batch_norm(m["bn"]));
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
  const auto padded = [](const Expr& map) { return op("Pad", {map, Index{0, 0, 0, 0, 0, 0, 1, 1}}); };
  const Expr stem = padded(m["stem1"](x));
  return m["stem4"](m["stem3"](join({m["pool"](stem), m["stem2b"](padded(m["stem2a"](stem)))})));
}

Expr hg_block(const Part& m, const Expr& x) {
  return with_shortcut(m, x, m["ec"](m["sc"](join(chained({x}, m["m"].children())))));
}

Expr rep_c3(const Part& m, const Expr& x) { return m["cv3"](m["m"](m["cv1"](x)) + m["cv2"](x)); }

Expr resnet_block(const Part& m, const Expr& x) { return relu(m["cv3"](m["cv2"](m["cv1"](x))) + m["shortcut"](x)); }

constexpr auto kModules = std::to_array<ModuleClass>({
    {"Conv DWConv", conv},
    {"RepConv", rep_conv},
    {"RepVGGDW", rep_vgg_depthwise},
    {"Bottleneck RepBottleneck", bottleneck},
    {"C3 C3k C3x C3Ghost RepCSP", c3},
    {"C2f C3k2 C2fCIB", c2f},
    {"C2", c2},
    {"SPPF", sppf},
    {"SPPELAN", spp_elan},
    {"SPP", spp},
    {"GhostConv", ghost_conv},
    {"GhostBottleneck", ghost_bottleneck},
    {"RepNCSPELAN4 ELAN1", elan},
    {"AConv", [](const Part& m, const Expr& x) { return m["cv1"](smoothed(x)); }},
    {"ADown", a_down},
    {"CBLinear", [](const Part& m, const Expr& x) { return m["conv"](x); }},  // CBFuse takes its pieces.
    {"SCDown", [](const Part& m, const Expr& x) { return m["cv2"](m["cv1"](x)); }},
    {"CIB", [](const Part& m, const Expr& x) { return with_shortcut(m, x, m["cv1"](x)); }},
    {"HGStem", hg_stem},
    {"HGBlock", hg_block},
    {"LightConv", [](const Part& m, const Expr& x) { return m["conv2"](m["conv1"](x)); }},
    {"RepC3", rep_c3},
    {"ResNetLayer", [](const Part& m, const Expr& x) { return m["layer"](x); }},
    {"ResNetBlock", resnet_block},
});

}  // namespace

std::span<const ModuleClass> convolution_blocks() { return kModules; }

}  // namespace tercel
