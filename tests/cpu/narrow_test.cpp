// The layers in 8 and 16 bits against plain operators, on every set of dot products and on stand-ins for AMX.

#include <bit>

#include "cpu/kernels/dot_tiles.h"
#include "cpu/layers/matrices.h"
#include "cpu/layers/moving.h"
#include "cpu/layers/narrow_convolution.h"
#include "cpu/random_layers.h"

namespace tercel::cpu {
namespace {

float from_bfloat(Word half) { return std::bit_cast<float>(half << 16U); }

/// To 8 significant bits, by arithmetic.
float nearest_bfloat(float x) {
  int exponent = 0;
  const float fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(256 * fraction), exponent - 8);
}

/// `tileloadd`, `tilestored`, `tdpbusd` and `tdpbf16ps`, as Intel's manual describes them.
template <class Sum>
class PlainTiles {
 public:
  using Total = Sum;

  template <int kTile>
  void load(const void* from, Extent pitch) {
    for (Extent row = 0; row < kTileSide; ++row)
      std::memcpy(&tiles_[kTile][row], static_cast<const Word*>(from) + row * pitch, sizeof(Row));
  }

  template <int kTile>
  void store(void* to, Extent pitch) {
    for (Extent row = 0; row < kTileSide; ++row)
      std::memcpy(static_cast<Word*>(to) + row * pitch, &tiles_[kTile][row], sizeof(Row));
  }

  template <int kSums, int kLeft, int kRight>
  void multiply() {
    static_assert(kSums != kLeft && kSums != kRight && kLeft != kRight);
    for (Extent row = 0; row < kTileSide; ++row) {
      for (Extent column = 0; column < kTileSide; ++column) {
        auto total = std::bit_cast<Total>(tiles_[kSums][row][column]);
        for (Extent k = 0; k < kTileSide; ++k) total += dot(tiles_[kLeft][row][k], tiles_[kRight][k][column]);
        tiles_[kSums][row][column] = std::bit_cast<Word>(total);
      }
    }
  }

 private:
  using Row = std::array<Word, kTileSide>;

  static Total dot(Word x, Word weights) {
    if constexpr (std::is_integral_v<Total>) {
      Total sum = 0;
      for (const Word shift : {0, 8, 16, 24})
        sum += static_cast<std::uint8_t>(x >> shift) * static_cast<std::int8_t>(weights >> shift);
      return sum;
    } else {
      return from_bfloat(x) * from_bfloat(weights) + from_bfloat(x >> 16U) * from_bfloat(weights >> 16U);
    }
  }

  std::array<std::array<Row, kTileSide>, 8> tiles_{};
};

void shorten(ConstRows in, Word* out, Extent pitch, Extent rows, Extent columns) {
  for (Extent row = 0; row < rows; ++row) {
    const auto bits = [&](Extent column) {
      return column < columns ? std::bit_cast<Word>(nearest_bfloat(in[row][column])) : 0;
    };
    for (Extent column = 0; column < columns; column += 2)
      out[row * pitch + column / 2] = bits(column) >> 16U | bits(column + 1);
  }
}

std::vector<const DotKernels*> dot_sets() {
  static constexpr std::array kStandIns{
      DotKernels{"plain tiles", WordFormat::unsigned_bytes, kTileSide, 4 * kTileSide, 1,
                 TiledDots<PlainTiles<std::int32_t>>::sum, nullptr, kTileSide, true},
      DotKernels{"plain tiles", WordFormat::bfloats, kTileSide, 4 * kTileSide, 1, TiledDots<PlainTiles<float>>::sum,
                 shorten, kTileSide, true}};
  std::vector<const DotKernels*> sets{&kStandIns.front(), &kStandIns.back()};
  for (const DotKernels& set : dot_kernels()) {
    if (!set.uses_tiles || best_dot_kernels(set.takes_codes(), /*may_use_tiles=*/true) == &set) sets.push_back(&set);
  }
  return sets;
}

/// A map of codes among guards, as GuardedMap is one of floats.
class GuardedCodes : public Map {
 public:
  /// With `margin` other channels on each side of a pixel's.
  GuardedCodes(const Shape& s, Coding grid, Extent margin)
      : memory_((s[0] * s[2] * s[3] + 2) * (s[1] + 2 * margin), kMark) {
    const Extent step = s[1] + 2 * margin;
    static_cast<Map&>(*this) = {nullptr, s[0], s[2], s[3], s[1], step, memory_.data() + step + margin, grid};
  }

  GuardedCodes(const Tensor& planes, Coding grid, Extent margin, Workspace& workspace)
      : GuardedCodes(planes.shape(), grid, margin) {
    copy_map(best_kernels(), GuardedMap(planes), *this, workspace);
  }

  Tensor planes(Workspace& workspace) {
    const GuardedMap floats(shape_of(*this));
    copy_map(best_kernels(), *this, floats, workspace);
    for (Extent pixel = 0; pixel < pixels(); ++pixel) std::fill_n(rows(pixel).codes, channels, kMark);
    EXPECT_EQ(std::ranges::count(memory_, kMark), memory_.size());
    return floats.planes();
  }

 private:
  static constexpr std::uint8_t kMark = 0xA5;

  std::vector<std::uint8_t> memory_;
};

class NarrowLayers : public RandomLayers<const DotKernels*> {
 protected:
  struct Case {
    Filters filters;
    Tensor input;
    Tensor sums;
  };

  static const DotKernels& dots() { return *GetParam(); }
  /// Sums of integers are exact, and so are their products with steps that are powers of two.
  static float tolerance() { return dots().takes_codes() ? 0 : 1e-5F; }

  Coding coding() { return {1.F / 32, static_cast<std::uint8_t>(between(0, 255))}; }

  static Tensor in_bfloats(const Tensor& x) {
    Tensor rounded = copy_of(x);
    for (float& value : rounded.elements<float>()) value = nearest_bfloat(value);
    return rounded;
  }

  Case convolution(const Node& node, Extent inputs, Extent outputs, const Shape& taps) {
    const Tensor weights =
        noise({outputs, inputs, taps[0], taps[1]}, 1 / std::sqrt(static_cast<float>(inputs * taps[0] * taps[1])));
    const Tensor bias = plain(coding(), noise({outputs}));
    Case test{Filters::of(node, weights.shape(), bias)};
    const Extent least = node.integer("dilations", 1) * (std::ranges::max(taps) - 1) + 1;
    test.input =
        noise({between(1, 2), inputs, least + between(0, 7), least + between(0, 12)}, dots().takes_codes() ? 4 : 1);
    if (dots().takes_codes()) {
      test.filters.quantised = {coding()};
      for (Extent output = 0; output < outputs; ++output) {
        const float step =
            test.filters.quantised->steps.emplace_back(std::ldexp(1.F, static_cast<int>(between(-10, -8))));
        const Tensor own = weights[output];
        for (float& weight : own.elements<float>()) weight = step * static_cast<float>(between(-128, 127));
      }
    }
    test.filters.set_weights(weights);
    test.sums = dots().takes_codes() ? plain(node, {plain(test.filters.quantised->input, test.input), weights, bias})
                                     : plain(node, {in_bfloats(test.input), in_bfloats(weights), bias});
    return test;
  }

  Case any_convolution() {
    if (between(0, 2) == 0) return convolution({"Conv"}, 4 * between(1, 20), channels(), {1, 1});
    const Node node{"Conv", {}, {}, window(between(1, 3), between(1, 2), 2)};
    const Shape taps{between(1, 3), between(1, 3)};
    const Extent inputs = between(1, 21);
    return convolution(node, inputs, channels(), taps);
  }
};

TEST_P(NarrowLayers, ConvolutionOfFloats) {
  for_each_seed(tolerance(), [&](Workspace& workspace) {
    const Case test = any_convolution();
    const GuardedMap out(test.sums.shape());
    NarrowConvolution(best_kernels(), dots(), test.filters).run(GuardedMap(test.input), out, {}, workspace);
    return std::pair(out.planes(), test.sums);
  });
}

TEST_P(NarrowLayers, ConvolutionWithAddends) {
  for_each_seed(tolerance(), [&](Workspace& workspace) {
    Case test = any_convolution();
    test.filters.activation = {Activation::Kind::clamp, -1, 6};
    const Coding grid = coding();
    const Tensor before = plain(grid, noise(test.sums.shape()));
    const Tensor after = plain(grid, noise(test.sums.shape()));
    const Tensor expected = plain("Add", {plain(test.filters.activation, plain("Add", {test.sums, before})), after});
    const NarrowConvolution layer(best_kernels(), dots(), test.filters);
    if (!dots().takes_codes()) {
      const GuardedMap out(expected.shape());
      layer.run(GuardedMap(test.input), out, {GuardedMap(before), GuardedMap(after)}, workspace);
      return std::pair(out.planes(), expected);
    }
    const Extent margin = between(3, 4);
    GuardedCodes out(expected.shape(), coding(), margin);
    layer.run(GuardedCodes(test.input, test.filters.quantised.value().input, margin, workspace), out,
              {GuardedCodes(before, grid, margin, workspace), GuardedCodes(after, grid, margin, workspace)}, workspace);
    return std::pair(out.planes(workspace), plain(out.coding, expected));
  });
}

TEST_P(NarrowLayers, ConvolutionWithAnEnlargedAddend) {
  for_each_seed(tolerance(), [&](Workspace& workspace) {
    const Extent inputs = channels();
    const Case test = convolution({"Conv"}, inputs, channels(), {1, 1});
    const Tensor before = plain(coding(), noise(test.sums.shape()));
    const auto enlarged = [](const Tensor& x) {
      return plain("Resize", {x, {}, Tensor::of({4}, std::array{1.F, 1.F, 2.F, 2.F})});
    };
    const GuardedMap out(enlarged(before).shape());
    NarrowConvolution(best_kernels(), dots(), test.filters)
        .run(GuardedMap(enlarged(test.input)), out, {GuardedMap(before), {}, 2}, workspace);
    return std::pair(out.planes(), enlarged(plain("Add", {test.sums, before})));
  });
}

TEST_P(NarrowLayers, ConvolutionAtChosenPixels) {
  for_each_seed(tolerance(), [&](Workspace& workspace) {
    const Case test = any_convolution();
    const GuardedMap out(test.sums.shape());
    const NarrowConvolution layer(best_kernels(), dots(), test.filters);
    std::array<std::vector<Extent>, 2> halves;
    for (Extent pixel = 0; pixel < out.pixels(); ++pixel) halves.at(between(0, 1)).push_back(pixel);
    for (const std::vector<Extent>& half : halves) layer.run_at(half, GuardedMap(test.input), out, workspace);
    return std::pair(out.planes(), test.sums);
  });
}

TEST_P(NarrowLayers, TheLargestProductsDoNotSaturate) {
  constexpr Extent kDepth = 512;
  const Filters filters{
      {.inputs = kDepth, .outputs = 2}, Tensor(ElementType::float32, {2, kDepth, 1, 1}), {0, 0}, {{{}, {1, 1}}}};
  std::ranges::fill(filters.weights.elements<float>().first(kDepth), -128);
  std::ranges::fill(filters.weights.elements<float>().last(kDepth), 127);
  const Tensor x(ElementType::float32, {2, kDepth});
  std::ranges::fill(x.elements<float>().first(kDepth), 255);
  std::ranges::fill(x.elements<float>().last(kDepth), 0);
  Arena arena;
  Workspace workspace(arena, 1);
  const Tensor y = Linear(best_kernels(), dots(), filters).run(x, {}, {}, workspace);
  expect_close(y, Tensor::of({2, 2}, std::array<float, 4>{-128.F * 255 * kDepth, 127.F * 255 * kDepth, 0, 0}), 0);
}

INSTANTIATE_TEST_SUITE_P(On, NarrowLayers, testing::ValuesIn(dot_sets()), [](const auto& each) {
  std::string name(each.param->name);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '-'; });
  return name + (each.param->takes_codes() ? "" : "OfFloats");
});

}  // namespace

}  // namespace tercel::cpu
