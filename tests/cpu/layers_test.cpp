// Each layer against its plain operator, on random shapes and every set of kernels.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "cpu/kernel_sets.h"
#include "cpu/layers/depthwise_convolution.h"
#include "cpu/layers/direct_convolution.h"
#include "cpu/layers/elementwise.h"
#include "cpu/layers/matrices.h"
#include "cpu/layers/moving.h"
#include "cpu/layers/planar_convolution.h"
#include "cpu/layers/sliding.h"
#include "cpu/layers/winograd_convolution.h"
#include "cpu/random_layers.h"

namespace tercel::cpu {
namespace {

class Layers : public RandomLayers<const Kernels*> {
 protected:
  struct Case {
    Filters filters;
    Tensor input;
    Tensor sums;
  };

  /// `inputs` and `outputs` are those of a group.
  Case convolution(Node node, Extent groups, Extent inputs, Extent outputs, const Shape& taps) {
    node.attributes.push_back(integer_attribute("group", groups));
    const bool is_transposed = node.is("ConvTranspose");
    const Shape shape{groups * (is_transposed ? inputs : outputs), is_transposed ? outputs : inputs, taps[0], taps[1]};
    const Tensor weights = noise(shape, 1 / std::sqrt(static_cast<float>(inputs * taps[0] * taps[1])));
    const Tensor bias = noise({groups * outputs});
    Filters filters = Filters::of(node, shape, bias);
    filters.set_weights(weights);
    filters.activation = activation();
    const Extent least = is_transposed ? 5 : node.integer("dilations", 1) * (std::ranges::max(taps) - 1) + 1;
    const Tensor input = noise({between(1, 2), groups * inputs, least + between(0, 9), least + between(0, 14)});
    return {filters, input, plain(node, {input, weights, bias})};
  }

  std::pair<Tensor, Tensor> with_addends(const Case& test, Convolution::Method method, Workspace& workspace) {
    const Shape& shape = test.sums.shape();
    const bool has_addends = between(0, 1) == 1;
    const Tensor before = noise(shape);
    const Tensor after = noise(shape);
    const GuardedMap out(shape);
    Convolution::make(kernels_, test.filters, method)
        ->run(GuardedMap(test.input), out, has_addends ? Addends{GuardedMap(before), GuardedMap(after)} : Addends(),
              workspace);
    if (!has_addends) return {out.planes(), plain(test.filters.activation, test.sums)};
    return {out.planes(), plain("Add", {plain(test.filters.activation, plain("Add", {test.sums, before})), after})};
  }

  const Kernels& kernels_ = *GetParam();  // NOLINT(readability-identifier-naming): a member.
};

TEST_P(Layers, DirectConvolution) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{between(0, 2) == 0 ? "ConvTranspose" : "Conv", {}, {}, window(between(1, 3), between(1, 2), 2)};
    const Extent groups = between(1, 3);
    const Shape taps{between(1, 3), between(1, 3)};
    const Extent inputs = between(1, 9);
    return with_addends(convolution(node, groups, inputs, channels(), taps), Convolution::Method::direct, workspace);
  });
}

TEST_P(Layers, PointwiseConvolutionWithAnEnlargedAddend) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Extent inputs = channels();
    const Case test = convolution({"Conv"}, 1, inputs, channels(), {1, 1});
    const Tensor before = noise(test.sums.shape());
    const Tensor twice = Tensor::of({4}, std::array{1.F, 1.F, 2.F, 2.F});
    const auto enlarged = [&](const Tensor& x) { return plain("Resize", {x, {}, twice}); };
    const GuardedMap out(enlarged(before).shape());
    DirectConvolution(kernels_, test.filters)
        .run(GuardedMap(enlarged(test.input)), out, {GuardedMap(before), {}, 2}, workspace);
    return std::pair(out.planes(), enlarged(plain(test.filters.activation, plain("Add", {test.sums, before}))));
  });
}

TEST_P(Layers, ConvolutionAtChosenPixelsLeavesTheOthers) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{between(0, 1) == 0 ? "ConvTranspose" : "Conv", {}, {}, window(between(1, 2), 1, 1)};
    const Case test = convolution(node, 1, 5, channels(), {3, 3});
    const GuardedMap out(test.sums.shape());
    const GuardedMap expected(plain(test.filters.activation, test.sums));
    Index pixels;
    for (Extent pixel = 0; pixel < out.pixels(); ++pixel) {
      between(0, 2) == 0 ? pixels.push_back(pixel) : void(std::fill_n(expected.at(pixel), out.channels, kGuard));
    }
    DirectConvolution(kernels_, test.filters).run_at(pixels, GuardedMap(test.input), out, workspace);
    return std::pair(out.planes(), expected.planes());
  });
}

TEST_P(Layers, EnlargingConvolution) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Shape taps{between(1, 3), between(2, 3)};
    const Extent outputs = between(0, 2) == 0 ? 1 : channels();
    const Case test =
        convolution({"ConvTranspose", {}, {}, {integers_attribute("strides", taps)}}, 1, 5, outputs, taps);
    EXPECT_EQ(Convolution::choose(kernels_, test.filters, 1, 1), Convolution::Method::enlarging);
    const GuardedMap out(test.sums.shape());
    Convolution::make(kernels_, test.filters, Convolution::Method::enlarging)
        ->run(GuardedMap(test.input), out, {}, workspace);
    return std::pair(out.planes(), plain(test.filters.activation, test.sums));
  });
}

TEST_P(Layers, WindowsOfAMapThatIsNoPartOfAnother) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{"Conv", {}, {}, window(between(1, 2), between(1, 2), 1)};
    const Case test = convolution(node, 1, 6, channels(), {2, 3});
    const HeldMap in = workspace.new_map(test.input.shape());
    planes_to_map(kernels_, test.input, in, workspace);
    const GuardedMap out(test.sums.shape());
    DirectConvolution(kernels_, test.filters).run(in, out, {}, workspace);
    return std::pair(out.planes(), plain(test.filters.activation, test.sums));
  });
}

TEST_P(Layers, WinogradConvolution) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{"Conv", {}, {}, window(between(1, 2), 1, 2)};
    const Extent inputs = between(1, 34);
    const Extent groups = inputs < 9 ? between(1, 6) : 1;
    return with_addends(convolution(node, groups, inputs, channels(), {3, 3}), Convolution::Method::winograd,
                        workspace);
  });
}

TEST_P(Layers, DepthwiseConvolution) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{"Conv", {}, {}, window(between(1, 2), between(1, 2), 4)};
    const Extent groups = between(0, 5) == 0 ? between(129, 150) : channels();
    return with_addends(convolution(node, groups, 1, between(1, 4) / 2 + 1, {between(1, 5), between(1, 7)}),
                        Convolution::Method::depthwise, workspace);
  });
}

TEST_P(Layers, PlanarConvolution) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{"Conv", {}, {}, window(between(1, 4), between(1, 2), 3)};
    const Shape taps{between(1, 7), between(1, 7)};
    const Extent inputs = between(1, 4);
    const Case test = convolution(node, 1, inputs, channels(), taps);
    const GuardedMap out(test.sums.shape());
    PlanarConvolution(kernels_, test.filters).run(test.input, out, workspace);
    return std::pair(out.planes(), plain(test.filters.activation, test.sums));
  });
}

TEST_P(Layers, Pools) {
  for_each_seed(1e-6F, [&](Workspace& workspace) {
    const auto pooling = static_cast<Pooling>(between(0, 2));
    const Shape taps{between(2, 5), between(2, 5)};
    Node node{pooling == Pooling::maximum ? "MaxPool" : "AveragePool", {}, {}, window(between(1, 3), 1, 1)};
    node.attributes.insert(node.attributes.end(),
                           {integers_attribute("kernel_shape", taps), integer_attribute("ceil_mode", between(0, 1)),
                            integer_attribute("count_include_pad", pooling == Pooling::average_with_padding ? 1 : 0)});
    const Tensor x = noise({between(1, 2), channels(), between(5, 12), between(5, 30)});
    const Tensor expected = plain(node, {x});
    const GuardedMap out(expected.shape());
    pool(kernels_, pooling, Window(node, taps).over(x.shape()[2], x.shape()[3]), GuardedMap(x), out, workspace);
    return std::pair(out.planes(), expected);
  });
}

TEST_P(Layers, GlobalAverage) {
  for_each_seed(1e-6F, [&](Workspace& workspace) {
    const Tensor x = noise({between(1, 9), channels(), between(1, 20), between(1, 30)});
    const GuardedMap out({x.shape()[0], x.shape()[1], 1, 1});
    average_all(kernels_, GuardedMap(x), out, workspace);
    return std::pair(out.planes(), plain("GlobalAveragePool", {x}));
  });
}

TEST_P(Layers, Resize) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Node node{
        "Resize", {}, {}, {string_attribute("mode", std::array{"nearest", "linear", "cubic"}.at(between(0, 2)))}};
    const auto scale = [&] { return static_cast<float>(between(1, 6)) / 2; };
    const Tensors inputs{noise({between(1, 2), channels(), between(2, 9), between(2, 9)}),
                         {},
                         Tensor::of({4}, std::array{1.F, 1.F, scale(), scale()})};
    const Tensor expected = plain(node, inputs);
    const std::vector<Resampling> axes = plan_resize({node, 20, inputs}, inputs[0].shape());
    const GuardedMap out(expected.shape());
    resize(axes[2], axes[3], GuardedMap(inputs[0]), out, workspace);
    return std::pair(out.planes(), expected);
  });
}

TEST_P(Layers, PlanesAndMaps) {
  for_each_seed(0, [&](Workspace& workspace) {
    const auto side = [&] { return between(0, 2) == 0 ? 1 : between(1, 40); };
    const Tensor x = noise({between(1, 3), side(), side(), side()});
    const GuardedMap map(x.shape());
    planes_to_map(kernels_, x, map, workspace);
    expect_close(map.planes(), x, 0);
    return std::pair(map_to_planes(kernels_, map, workspace), x);
  });
}

TEST_P(Layers, Permute) {
  for_each_seed(0, [&](Workspace& workspace) {
    Shape shape(between(1, 5));
    for (Extent& size : shape) size = between(1, shape.size() < 4 ? 70 : 6);
    Index order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random());
    const Tensor x = noise(shape);
    return std::pair(permute(kernels_, x, order, workspace),
                     plain("Transpose", {x}, {integers_attribute("perm", order)}));
  });
}

TEST_P(Layers, ArithmeticOnAMapAndATensor) {
  for_each_seed(0, [&](Workspace& workspace) {
    const Shape whole{between(1, 2), channels(), between(1, 20), between(1, 20)};
    const auto part = [&] {
      Shape shape = whole;
      for (Extent& size : shape) size = between(0, 2) == 0 ? 1 : size;
      return noise(shape);
    };
    const Tensors x{part(), part()};
    const Extent kind = between(0, 3);
    const Tensor expected = plain(std::array{"Add", "Sub", "Mul", "Div"}.at(kind), x);
    const Shape& shape = expected.shape();
    const GuardedMap left(x[0]);
    const GuardedMap out(shape);
    combine(kernels_, static_cast<Combination::Kind>(kind), shape, {operand_of(left, shape), operand_of(x[1], shape)},
            operand_of(out, shape), workspace);
    return std::pair(out.planes(), expected);
  });
}

TEST_P(Layers, ActivationsAlsoFarFromZero) {
  for_each_seed(1e-6F, [&](Workspace& workspace) {
    const Activation function = activation();
    const Shape shape{1, channels(), between(1, 20), between(1, 20)};
    const Tensor x = noise(shape, std::pow(10.F, static_cast<float>(between(-2, 4))));
    const GuardedMap out(shape);
    activate(kernels_, function, shape, operand_of(GuardedMap(x), shape), operand_of(out, shape), workspace);
    return std::pair(out.planes(), plain(function, x));
  });
}

TEST_P(Layers, SoftmaxAlsoWithMaskedScores) {
  for_each_seed(1e-6F, [&](Workspace& workspace) {
    const Tensor x = noise({between(2, 20), between(2, 20), channels() + 1}, 10);
    x.elements<float>().front() = -HUGE_VALF;
    const Extent axis = between(0, 2);
    return std::pair(softmax(kernels_, x, axis, workspace), plain("Softmax", {x}, {integer_attribute("axis", axis)}));
  });
}

TEST_P(Layers, LayerNorm) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Extent width = channels() + 2;
    const Tensors x{noise({between(1, 300), width}), noise({width}), noise({width})};
    return std::pair(layer_norm(kernels_, x[0], x[1].elements<float>(), x[2].elements<float>(), 1e-5F, workspace),
                     plain("LayerNormalization", x));
  });
}

TEST_P(Layers, Linear) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Shape sizes{between(1, 130), channels(), channels()};
    const Tensor x = noise({sizes[0], sizes[1]});
    const Tensor weights = noise({sizes[1], sizes[2]}, 0.2F);
    const Tensor bias = noise({sizes[2]});
    const Tensor after = noise({sizes[0], sizes[2]});
    const Activation function = activation();
    const Linear layer(kernels_, {weights.elements<float>().data(), sizes[2], 1}, sizes[1], bias.elements<float>(),
                       function);
    return std::pair(layer.run(x, {}, after, workspace),
                     plain("Add", {plain(function, plain("Gemm", {x, weights, bias})), after}));
  });
}

TEST_P(Layers, ProductsOfStacks) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Extent depth = between(0, 40);
    const Tensors x{noise({between(1, 2), 1, between(1, 50), depth}), noise({between(1, 3), depth, channels()})};
    return std::pair(multiply(kernels_, x[0], x[1], workspace), plain("MatMul", x));
  });
}

TEST_P(Layers, RoundingToCodes) {
  for_each_seed(0, [&](Workspace& workspace) {
    // Quarters of a step, so that ties are among them.
    const Coding coding{0.125F, static_cast<std::uint8_t>(between(0, 255))};
    const Tensor x(ElementType::float32, {between(1, 9), channels()});
    for (float& value : x.elements<float>()) value = static_cast<float>(between(-1200, 1200)) / 32;
    return std::pair(round_to(kernels_, coding, x, workspace), plain(coding, x));
  });
}

TEST_P(Layers, Attention) {
  for_each_seed(1e-5F, [&](Workspace& workspace) {
    const Shape sizes{between(1, 3), between(1, 60), between(1, 20), channels()};
    const Tensors x{noise({sizes[0], sizes[1], sizes[2]}), noise({sizes[0], sizes[2], sizes[3]}),
                    noise({sizes[0], sizes[3], channels()})};
    const float scale = 0.3F;
    const Tensor weights =
        plain("Softmax", {plain("Mul", {plain("MatMul", {x[0], x[1]}), Tensor::of({}, {&scale, 1})})});
    return std::pair(attend(kernels_, x[0], x[1], x[2], scale, workspace), plain("MatMul", {weights, x[2]}));
  });
}

INSTANTIATE_TEST_SUITE_P(On, Layers, testing::ValuesIn(kernel_sets()),
                         [](const auto& each) { return std::string(each.param->name); });

}  // namespace

}  // namespace tercel::cpu
