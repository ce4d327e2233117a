// Each rewrite fires, holds back where it must, and keeps the numbers.

#include <gmock/gmock.h>

#include <random>

#include "cpu/plan/make_plan.h"
#include "graph/constant.h"
#include "support/graph_text.h"

namespace tercel::cpu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Weights = std::map<std::string, Shape>;

Tensor noise(const Shape& shape, float lowest = -1) {
  static std::mt19937 random(1);  // NOLINT: seeded on purpose.
  Tensor tensor(ElementType::float32, shape);
  for (float& value : tensor.elements<float>()) value = std::uniform_real_distribution(lowest, 1.0F)(random);
  return tensor;
}

/// The graph has the input x and the output y. A weight whose name starts with "var" is positive.
GraphModel model_of(const std::string& input, const std::string& body, const Weights& weights = {}) {
  GraphModel model{8, {{"", 17}}, parse_graph("input x: float32[" + input + "] " + body + " output y")};
  for (const auto& [name, shape] : weights)
    model.graph.constants.push_back(make_constant(name, noise(shape, name.starts_with("var") ? 0.1F : -1)));
  return model;
}

Tensor run(const Plan& plan, const Tensor& x) {
  Arena arena;
  Workspace workspace(arena, 2);
  return copy_of(plan.run({&x, 1}, workspace).front());
}

/// The kernels of its plan, but for changes of layout. It fails the test unless the plan gives the plain result.
std::vector<std::string> kernels_of(const GraphModel& model, const std::vector<Shape>& inputs) {
  const Inference inference = infer_shapes(model);
  const Plan plan = make_plan(model, inference, {});
  for (const Shape& shape : inputs) {
    const Tensor x = noise(shape);
    const Tensor actual = run(plan, x);
    const Tensor expected = run(make_plan(model, inference, {.is_plain = true}), x);
    EXPECT_EQ(actual.shape(), expected.shape());
    const auto listed = [](const Tensor& y) {
      return std::vector(y.elements<float>().begin(), y.elements<float>().end());
    };
    EXPECT_THAT(listed(actual), testing::Pointwise(testing::FloatNear(1e-4F), listed(expected)));
  }
  std::vector<std::string> kernels;
  for (const Step& step : plan.steps) {
    if (!step.kernel.starts_with("to ")) kernels.push_back(step.kernel);
  }
  return kernels;
}

/// On maps of 8 channels, in two sizes.
std::vector<std::string> on_maps(const std::string& body, Weights weights = {}) {
  weights.insert({{"w", {8, 8, 1, 1}}, {"v", {8, 8, 1, 1}}, {"b", {8}}, {"c", {8}}, {"m", {8}}, {"var", {8}}});
  return kernels_of(model_of("N, 8, 2*H, 2*W", body, weights), {{1, 8, 4, 6}, {3, 8, 2, 10}});
}

std::vector<std::string> on_tokens(const std::string& body, Weights weights = {}) {
  weights.insert({{"w", {12, 12}}, {"b", {12}}, {"c", {12}}});
  return kernels_of(model_of("N, L, 12", body, weights), {{1, 7, 12}, {2, 30, 12}});
}

std::string number(const std::string& name, const std::string& value) {
  return "const " + name + ": float32[] = [" + value + "] ";
}

testing::Matcher<std::string> is_pointwise() { return StartsWith("direct 1x1"); }

TEST(Rewrites, FoldANormAnActivationAndAResidualIntoAConvolution) {
  EXPECT_THAT(
      on_maps("a = Conv(x, w) n = BatchNormalization(a, b, c, m, var) s = Sigmoid(n) u = Mul(s, n) y = Add(x, u)"),
      ElementsAre(is_pointwise()));
  EXPECT_THAT(on_maps("a = Conv(x, w, b) r = Add(a, x) y = Relu(r)"), ElementsAre(is_pointwise()));
  EXPECT_THAT(on_maps("a = Conv(x, w, b) r = Mul(g, a) y = Add(r, g)", {{"g", {8, 1, 1}}}),
              ElementsAre(is_pointwise()));
  EXPECT_THAT(on_maps("n = BatchNormalization(x, b, c, m, var) y = Relu(n)"), ElementsAre(StartsWith("depthwise")));
}

TEST(Rewrites, LeaveWhatOthersReadOrWhatDoesNotCommute) {
  EXPECT_THAT(on_maps("a = Conv(x, w) r = Relu(a) y = Sub(r, a)"),
              ElementsAre(is_pointwise(), "activation", "arithmetic"));
  EXPECT_THAT(on_maps(number("k", "-2.0") + "a = Conv(x, w) r = Relu(a) y = Mul(r, k)"),
              ElementsAre(is_pointwise(), "arithmetic"));
  EXPECT_THAT(on_maps("a = Conv(x, w) r = Relu(a) s = Add(r, x) y = Sigmoid(s)"),
              ElementsAre(is_pointwise(), "activation"));
  EXPECT_THAT(on_maps("a = Conv(x, w) p = GlobalAveragePool(a) e = Conv(p, v) y = Add(e, a)"),
              ElementsAre(is_pointwise(), "average", is_pointwise(), "arithmetic"));
  // These eight numbers go along the width.
  EXPECT_THAT(kernels_of(model_of("1, 8, 3, 8", "a = Conv(x, w) y = Add(a, b)", {{"w", {8, 8, 1, 1}}, {"b", {8}}}),
                         {{1, 8, 3, 8}}),
              ElementsAre(is_pointwise(), "arithmetic"));
}

/// Steps that are powers of two keep every sum exact, so that no rounding can go the other way.
std::vector<std::string> on_codes(const std::string& body) {
  std::string weights = "const q: int8[8, 8, 1, 1] = [-128";
  for (int i = 1; i < 64; ++i) weights += ", " + std::to_string(i * 37 % 255 - 127);
  return on_maps(weights + "] " + number("s", "0.015625") + number("t", "0.03125") +
                 "const z: uint8[] = [100] const o: int8[] = [-3] const l: int64[2] = [4, 4] "
                 "i = QuantizeLinear(x, s, z) j = DequantizeLinear(i, s, z) k = DequantizeLinear(q, s) " +
                 body);
}

std::string rounded(const std::string& to, const std::string& from, const std::string& grid = "t, z") {
  return fmt::format("{0}q = QuantizeLinear({1}, {2}) {0} = DequantizeLinear({0}q, {2}) ", to, from, grid);
}

testing::Matcher<std::string> is_int8() { return StartsWith("int8 1x1"); }

TEST(Rewrites, MultiplyCodesAndStoreThem) {
  EXPECT_THAT(on_codes("y = Conv(j, k)"), ElementsAre(is_int8()));
  EXPECT_THAT(on_codes("a = Conv(j, k) r = Relu(a) " + rounded("u", "r", "t, o") + "e = Conv(u, k) y = Add(e, u)"),
              ElementsAre(is_int8(), is_int8()));
  EXPECT_THAT(on_codes("a = Conv(j, k) " + rounded("u", "a") + "f, g = Split(u, l, axis=1) h = Concat(g, f, axis=1) " +
                       rounded("n", "h", "s, z") + "y = Conv(n, k)"),
              ElementsAre(is_int8(), "view", "join", is_int8()));
}

TEST(Rewrites, LookUpWhatIsRoundedBeforeAndAfter) {
  EXPECT_THAT(on_codes("a = Conv(j, k) " + rounded("u", "a") + "g = Relu(u) " + rounded("h", "g", "s, z") +
                       "p = Mul(u, h) " + rounded("y", "p")),
              ElementsAre(is_int8(), "lookup"));
}

TEST(Rewrites, KeepFloatsWhereCodesWouldChangeTheResult) {
  EXPECT_THAT(on_codes("y = Conv(x, k)"), ElementsAre(is_pointwise()));
  EXPECT_THAT(on_codes("a = DequantizeLinear(q, s, o) y = Conv(j, a)"), ElementsAre("rounding", is_pointwise()));
  EXPECT_THAT(on_codes("a = Conv(j, k) " + rounded("u", "a") + "y = Add(u, x)"), ElementsAre(is_int8(), "arithmetic"));
  EXPECT_THAT(on_codes("a = DequantizeLinear(i, t, z) y = Conv(a, k)"),
              ElementsAre("plain QuantizeLinear", "plain DequantizeLinear", is_pointwise()));
}

TEST(Rewrites, FoldOnlyAPaddingOfZeros) {
  const std::string pads = "const p: int64[8] = [0, 0, 1, 0, 0, 0, 2, 1] " + number("k", "0.5");
  EXPECT_THAT(on_maps(pads + "a = Pad(x, p) y = Conv(a, w, b)"), ElementsAre(is_pointwise()));
  EXPECT_THAT(on_maps(pads + "a = Pad(x, p, k) y = Conv(a, w, b)"), ElementsAre("plain Pad", is_pointwise()));
}

TEST(Rewrites, FindGeluHardSwishAndMish) {
  const std::string numbers = number("root", "1.4142135") + number("one", "1.0") + number("half", "0.5") +
                              number("zero", "0.0") + number("three", "3.0") + number("six", "6.0");
  const std::string gate = numbers + "d = Div(x, root) e = Erf(d) g = Add(e, one) ";
  EXPECT_THAT(on_tokens(gate + "a = Mul(x, g) y = Mul(a, half)"), ElementsAre("activation"));
  EXPECT_THAT(on_tokens(gate + "a = Mul(half, x) y = Mul(g, a)"), ElementsAre("activation"));
  EXPECT_THAT(on_tokens(gate + "a = Mul(x, g) y = Mul(a, three)"), Contains("plain Erf"));
  EXPECT_THAT(on_tokens(numbers + "a = Add(x, three) k = Clip(a, zero, six) p = Mul(x, k) y = Div(p, six)"),
              ElementsAre("activation"));
  EXPECT_THAT(on_tokens("s = Softplus(x) t = Tanh(s) y = Mul(t, x)"), ElementsAre("activation"));
  EXPECT_THAT(on_tokens("g = HardSigmoid(x, alpha=0.7) y = Mul(x, g)"), ElementsAre("activation"));
}

TEST(Rewrites, FindALayerNormOnlyOnTheLastAxis) {
  const auto along = [](const std::string& axis) {
    return number("two", "2.0") + number("tiny", "0.01") + "m = ReduceMean(x, axes=[" + axis +
           "]) d = Sub(x, m) p = Pow(d, two) " + "v = ReduceMean(p, axes=[" + axis +
           "]) e = Add(v, tiny) s = Sqrt(e) n = Div(d, s) g = Mul(n, b) y = Add(g, c)";
  };
  EXPECT_THAT(on_tokens(along("-1")), ElementsAre("layer norm"));
  EXPECT_THAT(on_tokens(along("1")), Contains("plain Sqrt"));
}

TEST(Rewrites, FindAttentionInBothOrders) {
  const std::string scores = number("k", "3.0") + "t = Transpose(x, perm=[0, 2, 1]) p = MatMul(x, t) d = Div(p, k) ";
  EXPECT_THAT(on_tokens(scores + "s = Softmax(d) y = MatMul(s, x)"), ElementsAre("transpose", "attention"));
  EXPECT_THAT(on_tokens(scores + "s = Softmax(d) u = Transpose(s, perm=[0, 2, 1]) y = MatMul(t, u)"),
              ElementsAre("transpose", "attention"));
  EXPECT_THAT(on_tokens(scores + "s = Softmax(d, axis=1) y = MatMul(s, x)"), Contains("softmax"));
}

TEST(Rewrites, MakeOneLinearOfAProductABiasAndAResidual) {
  EXPECT_THAT(on_tokens("p = MatMul(x, w) s = Add(b, p) r = Relu(s) y = Add(r, x)"), ElementsAre("linear, 12 to 12"));
}

TEST(Rewrites, MoveAPointwiseLayerAheadOfANearestUpsampling) {
  const auto joined = [](const std::string& mode, const std::string& parts) {
    return on_maps(
        "const s: float32[4] = [1.0, 1.0, 2.0, 2.0] p = MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]) "
        "u = Resize(p, \"\", s, mode=\"" +
            mode + "\") j = Concat(" + parts + ", axis=1) a = Conv(j, wide, b) y = Relu(a)",
        {{"wide", {8, 16, 1, 1}}});
  };
  EXPECT_THAT(joined("nearest", "u, x"), ElementsAre("pool", "direct 1x1, 8 to 8", "direct 1x1, 8 to 8"));
  EXPECT_THAT(joined("nearest", "x, u"), ElementsAre("pool", "direct 1x1, 8 to 8", "direct 1x1, 8 to 8"));
  EXPECT_THAT(joined("linear", "u, x"), ElementsAre("pool", "resize", "join", "direct 1x1, 16 to 8"));
}

TEST(Plans, WriteThePartsOfAConcatenationIntoTheirPlaces) {
  const GraphModel model =
      model_of("1, 8, 3, 5", "a = Conv(x, w) l, r = Split(a, axis=1) m = Conv(r, v) y = Concat(l, r, m, axis=1)",
               {{"w", {8, 8, 1, 1}}, {"v", {5, 4, 1, 1}}});
  EXPECT_THAT(kernels_of(model, {{1, 8, 3, 5}}), ElementsAre(is_pointwise(), "view", is_pointwise(), "join"));
  Index places;
  for (const Plan::SlotFacts& slot : make_plan(model, infer_shapes(model), {}).slots) {
    if (slot.home.whole != kNoSlot) places.push_back(slot.home.first_channel);
  }
  EXPECT_THAT(places, ElementsAre(0, 8));
}

TEST(Plans, CopyAPartThatStandsTwiceOrOutOfOrder) {
  EXPECT_THAT(
      on_maps("a = Conv(x, w) l, r = Split(a, axis=1) j = Concat(r, a, l, a, axis=1) y = Concat(a, j, x, j, axis=1)"),
      Contains("join"));
}

TEST(Plans, NameTheNodeWhoseShapesDoNotFit) {
  const GraphModel model =
      model_of("1, 8, H, W",
               "a = Conv(x, w) p = MaxPool(a, kernel_shape=[2, 2], strides=[2, 2]) "
               "const s: float32[4] = [1.0, 1.0, 2.0, 2.0] u = Resize(p, \"\", s) y = Concat(a, u, axis=1)",
               {{"w", {8, 8, 1, 1}}});
  const Plan plan = make_plan(model, infer_shapes(model), {});
  const auto throws = [](const char* text) { return testing::ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT([&] { run(plan, noise({1, 8, 5, 4})); },
              throws("the Concat node that gives 'y': the maps that it joins differ"));
  EXPECT_THAT([&] { run(plan, noise({1, 8, 1, 1})); }, throws("its window is larger than a map of 1 x 1"));
  EXPECT_THAT([&] { run(plan, noise({1, 7, 4, 4})); }, throws("its weights are for 8 channels"));
}

TEST(Plans, SayWhatIsLacking) {
  const auto obstacle = [](const std::string& input, const std::string& body) {
    const GraphModel model = model_of(input, body);
    return obstacle_to_plan(model, infer_shapes(model)).value_or("");
  };
  EXPECT_EQ(obstacle("2, 2", "y = Det(x)"), "the operator Det");
  EXPECT_EQ(obstacle("1, 2, 8", "y = MaxPool(x, kernel_shape=[2])"), "the operator MaxPool on other than 4 axes");
  EXPECT_EQ(obstacle("2", "h = Cast(x, to=10) y = Cast(h, to=1)"), "values of the type float16");
  EXPECT_EQ(obstacle("2", "y = Relu(x)"), "");
}

}  // namespace

}  // namespace tercel::cpu
