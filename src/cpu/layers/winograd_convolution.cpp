#include "cpu/layers/winograd_convolution.h"

#include "cpu/layers/panels.h"

namespace tercel::cpu {
namespace {

constexpr Extent kMatrices = TiledConvolution::kMatrices;
constexpr float kNear = TiledConvolution::kNearPoint;
constexpr float kFar = TiledConvolution::kFarPoint;

/// The powers of a point at stride 1, over the product of its distances to the other finite points.
constexpr std::array<float, 3> factors_at(float point) {
  float distances = 1;
  for (const float other : {0.F, kNear, -kNear, kFar, -kFar}) distances *= other == point ? 1 : point - other;
  return {1 / distances, point / distances, point * point / distances};
}

/// From three taps to six weights. kernels/winograd.h has the transforms of the inputs that go with these.
using Transform = std::array<std::array<float, 3>, 6>;
constexpr Transform kUnitStride{
    {factors_at(0), factors_at(kNear), factors_at(-kNear), factors_at(kFar), factors_at(-kFar), {0, 0, 1}}};
constexpr Transform kDoubleStride{
    {{1.F / 2, 0, 0}, {-1.F / 2, 0, -1.F / 2}, {-1.F / 6, 0, 1.F / 6}, {1.F / 6, 0, 1.F / 3}, {0, 0, 1}, {0, 1, 0}}};

/// Combines three rows of `width` floats, which lie `step` apart.
void combine(std::array<float, 3> factors, const float* from, Extent step, Extent width, float* __restrict to) {
  for (Extent i = 0; i < width; ++i)
    to[i] = factors[0] * from[i] + factors[1] * from[step + i] + factors[2] * from[2 * step + i];
}

/// The tiles of one task. More share each reading of the weights, and fewer stay in the cache.
Extent tiles_together(const ConvolutionShape& shape) {
  constexpr Extent kWeightsInCache = 40 << 10;  // Floats.
  return (kMatrices * shape.inputs * shape.outputs <= kWeightsInCache ? 2 : 4) * kTileRows;
}

}  // namespace

bool WinogradConvolution::suits(const ConvolutionShape& shape) {
  const Slides& slides = shape.window.slides();
  const auto fits = [&](const Slide& slide) {
    return slide.taps == 3 && slide.dilation == 1 && slide.stride <= 2 && slide.stride == slides[0].stride;
  };
  return shape.groups == 1 && !shape.window.is_transposed() && std::ranges::all_of(slides, fits);
}

double WinogradConvolution::cost(const Kernels& kernels, const ConvolutionShape& shape, Extent tiles) {
  constexpr Extent kTransform = 8;         // For each vector of a tile, on the way in or out.
  constexpr double kWeightFromMemory = 3;  // For each float.
  const Extent in_vectors = divide_up(shape.inputs, kernels.lanes);
  const Extent out_vectors = divide_up(shape.outputs, kernels.lanes);
  const Extent each = TiledConvolution::products(shape.window.slides()[0].stride) *
                      (shape.inputs * out_vectors + kTransform * (in_vectors + out_vectors));
  return static_cast<double>(round_up(tiles, kTileRows)) * static_cast<double>(each) +
         kWeightFromMemory * static_cast<double>((kMatrices - 9) * shape.inputs * shape.outputs);
}

WinogradConvolution::WinogradConvolution(const Kernels& kernels, const Filters& filters)
    : kernels_(kernels),
      shape_(filters),
      bias_(padded_bias(kernels, filters.bias)),
      weights_(allocate_weights({kMatrices, packed_size(kernels, shape_.inputs, shape_.outputs)})) {
  const Transform& transform = shape_.window.slides()[0].stride == 1 ? kUnitStride : kDoubleStride;
  const Extent inputs = shape_.inputs;
  std::vector<float> panel(inputs * 9 * kernels.panel);  // [input, row, column, output].
  std::vector<float> by_tap(panel.size());               // [row, column, input, output].
  std::vector<float> half(inputs * 3 * kernels.panel);   // One column, transformed: [row, input, output].
  float* to = weights_.get();
  for (Extent first = 0; first < shape_.outputs; first += kernels.panel) {
    const Extent count = std::min(kernels.panel, shape_.outputs - first);
    const Extent width = round_up(count, kernels.lanes);
    const Extent matrix = inputs * width;
    pack_panels(kernels, {filters.weights.elements<const float>().data() + first * inputs * 9, 1, inputs * 9},
                inputs * 9, count, panel.data());
    for (Extent row = 0; row < inputs * 9; ++row)
      std::copy_n(&panel[row * width], width, &by_tap[row % 9 * matrix + row / 9 * width]);
    for (const auto& along : transform) {
      for (Extent row = 0; row < 3; ++row)
        combine(along, &by_tap[row * 3 * matrix], matrix, matrix, &half[row * matrix]);
      for (const auto& down : transform) combine(down, half.data(), matrix, matrix, std::exchange(to, to + matrix));
    }
  }
}

void WinogradConvolution::run(const Map& in, const Map& out, const Addends& addends, Workspace& workspace) const {
  std::vector<Tile> tiles;
  for (Extent picture = 0; picture < out.pictures; ++picture) {
    for (Extent y = 0; y < out.height; y += TiledConvolution::kSide) {
      for (Extent x = 0; x < out.width; x += TiledConvolution::kSide) tiles.push_back({picture, y, x});
    }
  }
  run_at(tiles, in, out, addends, workspace);
  workspace.operations += shape_.operations(out.pixels());
}

void WinogradConvolution::run_at(std::span<const Tile> tiles, const Map& in, const Map& out, const Addends& addends,
                                 Workspace& workspace) const {
  if (tiles.empty()) return;
  const Slides slides = shape_.window.over(in.height, in.width);
  const Blocking blocks(kernels_, std::ssize(tiles), tiles_together(shape_), shape_.outputs, workspace.threads());
  const Extent scratch_size = TiledConvolution::scratch_size(slides[0].stride, blocks.most_rows(),
                                                             round_up(shape_.inputs, kernels_.lanes), kernels_.panel);
  workspace.for_each(blocks.count(), scratch_size, [&](Extent task, float* scratch) {
    const Blocking::Block block = blocks[task];
    const auto rows_of = [&](const Map& map) { return map.rows().from_column(block.first_column); };
    kernels_.convolve_tiles({.in = in,
                             .out = out.part(block.first_column, block.columns),
                             .stride = slides[0].stride,
                             .top = slides[0].before,
                             .left = slides[1].before,
                             .tiles = tiles.subspan(block.first_row, block.rows),
                             .weights = weights_.get() + block.first_column * kMatrices * shape_.inputs,
                             .finish = {bias_.data() + block.first_column, shape_.activation, rows_of(addends.before),
                                        rows_of(addends.after)},
                             .scratch = scratch});
  });
}

}  // namespace tercel::cpu
