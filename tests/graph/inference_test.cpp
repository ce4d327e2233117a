// Graphs on which ONNX Runtime's symbolic_shape_infer is wrong or gives up, each with its true answer.

#include "graph/inference/inference.h"

#include "support/graph_text.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Inferred {
 public:
  /// The graph can use the small constants below.
  explicit Inferred(const std::string& text, const ShapeOptions& options = {}, std::int64_t opset = 18)
      : model_{8, {{"", opset}, {"com.microsoft", 1}, {"com.example", 1}}, parse_graph(kConstants + text)},
        result_(infer_shapes(model_, {options})) {}

  const Inference* operator->() const { return &result_; }
  const Type& type(const std::string& name = "y") const { return result_.types.at(&model_.graph).at(name); }
  std::string text(const std::string& name = "y") const { return type(name).to_string(); }
  std::vector<std::string> constraints() const { return summarise(result_.constraints); }

  /// -1 for a size that the inputs do not determine.
  Shape at(const SymbolValues& values, const std::string& name = "y") const {
    Shape shape;
    for (const Dim& dim : type(name).shape.value()) shape.push_back(dim.evaluate(values).value_or(-1));
    return shape;
  }

 private:
  static constexpr const char* kConstants =
      "const i0: int64[1] = [0]  const i1: int64[1] = [1]  const i2: int64[1] = [2]  const i3: int64[1] = [3] "
      "const i5: int64[1] = [5]  const i7: int64[1] = [7]  const end: int64[1] = [9223372036854775807] ";

  GraphModel model_;
  Inference result_;
};

struct Case {
  const char* graph;
  const char* type;
};

TEST(Inference, GivesTheTrueTypeWhereTheScriptDoesNot) {
  const std::vector<Case> cases{
      {"input x: float32[N,C,H]  s = Shape(x, start=1, end=2)  y = ConstantOfShape(s)", "float32[C]"},
      {"input x: float32[1,192]  const s: int64[3] = [32,32,128]  a, b, y = Split(x, s, axis=1)", "float32[1, 128]"},
      {"input x: float32[N]  const h: float32[] = [0.5]  s = Shape(x)  f = Cast(s, to=1)  m = Mul(f, h) "
       "i = Cast(m, to=7)  y = ConstantOfShape(i)",
       "float32[N//2]"},
      {"const a: float32[] = [0]  const b: float32[] = [1]  const c: float32[] = [0.3]  y = Range(a, b, c)",
       "float32[4]"},
      {"const a: float32[] = [5]  const b: float32[] = [0]  const c: float32[] = [-1.5]  y = Range(a, b, c)",
       "float32[4]"},
      {"input x: float32[2,3,4,5]  s = Shape(x)  t = Slice(s, i0, i5, i0, i2)  y = ConstantOfShape(t)",
       "float32[2, 4]"},
      {"input x: float32[1,1]  input s: int64[2]  y = Expand(x, s)", "float32[Expand_0_o0__d0, Expand_0_o0__d1]"},
      {"input x: float32[N,3]  r = ReduceMax(x, i1, keepdims=0)  y = Add(r, r)", "float32[N]"},
      {"input x: float32[N,111]  const p: int64[4] = [0,1,0,2]  y = Pad(x, p)", "float32[N, 114]"},
      {"input x: float32[N,5]  const p: int64[2] = [1,2]  y = Pad(x, p, \"\", i0)", "float32[N + 3, 5]"},
      {"input x: uint8[N,4]  input s: float32[]  y = com.microsoft.QLinearSigmoid(x, s, \"\", s)", "uint8[N, 4]"},
      {R"g(input x: uint8[N,4]  input s: float32[]  y = com.microsoft.QLinearAdd(x, s, "", x, s, "", s))g",
       "uint8[N, 4]"},
      {"input x: float32[1,1,H]  const w: float32[1,1,3]  y = Conv(x, w, strides=[2], auto_pad=\"SAME_UPPER\")",
       "float32[1, 1, (H + 1)//2]"},
      {"input x: float32[N]  y = Slice(x, i3, end)", "float32[max(N - 3, 0)]"},
      {"input x: float32[8]  y = Slice(x, i5, i2)", "float32[0]"},
      {"input x: float32[8]  e = Neg(end)  s = Neg(i1)  y = Slice(x, i7, e, i0, s)", "float32[8]"},
      {"input x: float32[N]  input m: float32[M]  e = Shape(m)  y = Slice(x, i0, e)", "float32[min(M, N)]"},
      {"input x: float32[7]  a, y = Split(x, num_outputs=2)", "float32[3]"},
      {"input x: float32[N]  y, b = Split(x, num_outputs=2)", "float32[(N + 1)//2]"},
      {"a = Neg(i7)  b = Div(a, i2)  c = Neg(b)  y = ConstantOfShape(c)", "float32[3]"},
      {"a = Cast(i7, to=1)  t = Cast(i2, to=1)  b = Div(a, t)  c = Mul(b, t)  d = Cast(c, to=7)  y = "
       "ConstantOfShape(d)",
       "float32[7]"},
      {"m = Max(i2, i3, i5)  y = ConstantOfShape(m)", "float32[5]"},
      {R"g(input x: float32[N,3,H,W]  const s: int64[2] = [16,16]  y = Resize(x, "", "", s, axes=[2,3]))g",
       "float32[N, 3, 16, 16]"},
      {"input x: float32[4,8]  const s: int64[2] = [4,4]  y = Resize(x, \"\", \"\", s, "
       "keep_aspect_ratio_policy=\"not_larger\")",
       "float32[2, 4]"},
      {"input x: float32[3,0]  const s: int64[2] = [0,3]  y = Reshape(x, s, allowzero=1)", "float32[0, 3]"},
      {"input x: float32[2,3,4]  input i: int64[2,1]  y = GatherND(x, i, batch_dims=1)", "float32[2, 4]"},
      {"input x: float32[N,3]  y = Squeeze(x)", "float32[...]"},
      {"input c: bool[]  input x: float32[2]  y = If(c, then_branch={ output x }, else_branch={ u = Unsqueeze(x, i1) "
       "output u })",
       "float32[...]"},
      {"input c: bool[]  input x: float32[2]  y = If(c, then_branch={ output x }, else_branch={ u = Concat(x, x, "
       "axis=0) output u })",
       "float32[If_0_o0__d0]"},
      {"input x: float32[-1,1,-1]  const w: float32[4,1,1]  y = Conv(x, w)", "float32[x_d0, 4, x_d2]"},
      {"s = Constant(value_ints=[2,3])  y = ConstantOfShape(s)", "float32[2, 3]"},
      {"input s: int64[3]  t = ConstantOfShape(s)  y = Shape(t)", "int64[3]"},
      {"input x: float32[N]  const f: float32[1] = [0.3]  y = Resize(x, \"\", f)", "float32[Resize_0_o0__d0]"},
  };
  for (const Case& each : cases) EXPECT_EQ(Inferred(each.graph).text(), each.type) << each.graph;
}

TEST(Inference, SizesThatDependOnACaseAreExactInEach) {
  const Inferred sum("input a: float32[N]  input b: float32[M]  y = Add(a, b)");
  EXPECT_THAT(sum.at({{"N", 1}, {"M", 5}}), ElementsAre(5));
  EXPECT_THAT(sum.constraints(), ElementsAre("M and N must be equal, or one of them 1"));

  const Inferred tail(
      "input a: float32[M]  input b: float32[N]  c = Concat(a, b, axis=0)  n = Shape(b)  s = Neg(n)  y = Slice(c, s, "
      "end)");
  EXPECT_THAT(tail.at({{"M", 4}, {"N", 3}}), ElementsAre(3));
  EXPECT_THAT(tail.at({{"M", 4}, {"N", 0}}), ElementsAre(4));

  const Inferred last("input x: float32[N]  s = Neg(i3)  y = Slice(x, s, end)");
  EXPECT_THAT(last.at({{"N", 2}}), ElementsAre(2));
  EXPECT_THAT(last.at({{"N", 9}}), ElementsAre(3));

  const Inferred choice(
      "input x: float32[N]  n = Shape(x)  c = Equal(n, i1)  s = Where(c, i3, i5)  y = ConstantOfShape(s)");
  EXPECT_THAT(choice.at({{"N", 1}}), ElementsAre(3));
  EXPECT_THAT(choice.at({{"N", 2}}), ElementsAre(5));

  const Inferred pool(
      "input x: float32[1,1,H]  y = MaxPool(x, kernel_shape=[3], strides=[3], pads=[1,1], ceil_mode=1)");
  EXPECT_THAT(pool.at({{"H", 5}}), ElementsAre(1, 1, 2));
  EXPECT_THAT(pool.at({{"H", 6}}), ElementsAre(1, 1, 3));
}

TEST(Inference, ReportsWhatASkipConnectionNeeds) {
  const Inferred unet(
      "input x: float32[1,1,H]  const f: float32[3] = [1,1,2]  p = MaxPool(x, kernel_shape=[2], strides=[2]) "
      "u = Resize(p, \"\", f)  y = Concat(x, u, axis=1)");
  EXPECT_EQ(unet.text(), "float32[1, 2, H]");
  EXPECT_THAT(unet.constraints(), Contains("H must be a multiple of 2"));
}

TEST(Inference, AutoMergeRenamesInputsOnlyWhereItIsNeeded) {
  const std::string sum = "input a: float32[N]  input b: float32[M]  y = Add(a, b)";
  EXPECT_EQ(Inferred(sum)->inputs.at("b").to_string(), "float32[M]");
  const Inferred merged(sum, {.auto_merge = true});
  EXPECT_EQ(merged->inputs.at("b").to_string(), "float32[N]");
  EXPECT_EQ(merged.text(), "float32[N]");

  const Inferred where("input c: bool[A,B]  input x: float32[4,4]  y = Where(c, x, x)", {.auto_merge = true});
  EXPECT_EQ(where->inputs.at("c").to_string(), "bool[A, B]");
  EXPECT_EQ(where.text(), "float32[4, 4]");
}

TEST(Inference, ADataDependentSizeHasBounds) {
  const Inferred found("input x: float32[N,4]  y = NonZero(x)");
  EXPECT_EQ(is_at_least(4 * Dim::symbol("N"), found.type().shape.value()[1]), Truth::yes);
}

TEST(Inference, ALoopReachesAFixedPoint) {
  const std::string inputs =
      "input x: float32[2]  input m: float32[M]  input go: bool[]  s = Shape(m)  n = Squeeze(s) ";
  const std::string body = "body={ input i input c input v  w = Concat(v, x, axis=0)  output c output w output x })";
  const Inferred counted(inputs + "y, all = Loop(n, \"\", x, " + body);
  EXPECT_EQ(counted.text(), "float32[2*M + 2]");
  EXPECT_EQ(counted.text("all"), "float32[M, 2]");
  EXPECT_THAT(Inferred(inputs + "y, all = Loop(n, go, x, " + body).at({{"M", 3}}), ElementsAre(-1));

  // The second value changes only in the second trip.
  const Inferred chain(inputs +
                       "a, y = Loop(n, \"\", x, x, body={ input i input c input u input v "
                       "w = Concat(u, u, axis=0)  output c output w output u })");
  EXPECT_THAT(chain.at({{"M", 3}}), ElementsAre(-1));

  const Inferred sequence(
      inputs +
      "e = SequenceEmpty()  l = Loop(n, \"\", e, body={ input i input c input q "
      "r = SequenceInsert(q, x)  output c output r })  y = ConcatFromSequence(l, axis=0, new_axis=1)");
  EXPECT_EQ(sequence.text("l"), "sequence(float32[2])");
  EXPECT_THAT(sequence.at({{"M", 3}}), ElementsAre(-1, 2));
}

TEST(Inference, AFloatScaleThatIsPaddedAwayIsRightOrHasNoValue) {
  const Inferred padded(
      "input a: float32[H]  input b: float32[W]  const side: float32[1] = [160]  const stride: float32[1] = [32] "
      "h = Shape(a)  w = Shape(b)  fh = Cast(h, to=1)  fw = Cast(w, to=1)  r = Reciprocal(fh)  k = Mul(r, side) "
      "scaled = Mul(fw, k)  whole = Floor(scaled)  q = Div(whole, stride)  c = Ceil(q)  n = Cast(c, to=7)  y = "
      "ConstantOfShape(n)");
  int without_value = 0;
  for (int h = 1; h <= 330; ++h) {
    for (int w = 300; w <= 400; ++w) {
      const std::int64_t ours = padded.at({{"H", h}, {"W", w}})[0];
      const float truth = std::ceil(std::floor(static_cast<float>(w) * (1 / static_cast<float>(h) * 160)) / 32);
      without_value += ours == -1 ? 1 : 0;
      ASSERT_TRUE(ours == -1 || ours == static_cast<std::int64_t>(truth)) << h << " x " << w;
    }
  }
  EXPECT_LT(without_value, 330);
}

TEST(Inference, AComputedTargetThatCanBeZeroNarrowsNoInput) {
  const Inferred rest(
      "input x: float32[H]  const eight: int64[1] = [8]  s = Shape(x)  r = Mod(s, eight) "
      "w = Mul(r, i2) "
      "v = ConstantOfShape(w)  p = Concat(r, i2, axis=0)  y = Reshape(v, p)");
  EXPECT_THAT(rest.constraints(), testing::Not(Contains(HasSubstr("at least 1"))));
}

TEST(Inference, FollowsTheRuntimeWhereNoConstraintCanBeStated) {
  EXPECT_THAT(Inferred("input x: float32[1,1,2]  input c: bool[]  y = If(c, else_branch={ b = Identity(x) output b }, "
                       "then_branch={ a = MaxPool(x, kernel_shape=[3], strides=[2]) output a })")
                  .at({}),
              ElementsAre(1, 1, -1));
  EXPECT_THAT(Inferred("input b: float32[0,1]  input x: float32[3,N]  input m: bool[N]  k = Compress(x, m, axis=1) "
                       "y = Concat(b, k, axis=0)")
                  .at({{"N", 4}}),
              ElementsAre(3, -1));
  EXPECT_THAT(
      Inferred(R"(input x: float32[1,1,8] y = MaxPool(x, kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER"))")
          .at({}),
      ElementsAre(1, 1, -1));
}

TEST(Inference, RefusesTypesThatNestWithoutEnd) {
  std::string graph = "input v: float32[1] ";
  for (std::string name = "v"; name.size() < 20; name += 'v')
    graph.append(name).append("v = Optional(").append(name).append(") ");
  EXPECT_THAT([&] { return Inferred(graph).text("v"); }, fails_with(ErrorKind::limit, "nests too deeply"));
}

TEST(Inference, AnUnknownOperatorStopsOnlyWhatDependsOnIt) {
  const std::string graph = "input x: float32[N]  a = com.example.Op(x)  b = Relu(a)  y = Relu(x)";
  const Inferred stopped(graph);
  EXPECT_THAT(stopped->stops, ElementsAre(HasSubstr("gives 'a': there is no shape rule for com.example.Op")));
  EXPECT_EQ(stopped.text(), "float32[N]");
  const Inferred guessed(graph, {.guess_output_rank = true});
  EXPECT_TRUE(guessed->stops.empty());
  EXPECT_EQ(guessed.text("b"), "float32[Op_0_o0__d0]");
}

TEST(Inference, WhatCanNeverRunIsAnErrorWithTheNodeAndTheValues) {
  const std::vector<Case> cases{
      {"input a: float32[2]  input b: float32[3]  y = Add(a, b)", "gives 'y': the shapes [2] and [3] do not broadcast"},
      {"input a: float32[N,3]  y = MatMul(a, a)  z = Reshape(y, i5)", "[N, 3] and of [5], 3*N must be 5"},
      {"input a: float32[2,3]  y = Concat(a, a, axis=2)", "axis 2 is outside a tensor of rank 2"},
      {"input a: float32[2,3]  y = Concat(a, a, axis=1.0)", "'axis' has the wrong type"},
      {"input a: float32[1,1,H]  y = MaxPool(a, kernel_shape=[2], strides=[0])", "'strides' is [0]"},
      {"input a: float32[2]  input c: bool[]  y = If(c, then_branch={ b = Concat(a) output b }, else_branch={ output a "
       "})",
       "'axis' is missing"},
      {"input a: float32[2]  y = Add(a)", "its input 1 is missing"},
  };
  for (const Case& each : cases)
    EXPECT_THAT([&] { return Inferred(each.graph).text(); }, fails_with(ErrorKind::model, each.type));
  EXPECT_THAT([] { return Inferred("", {}, 6).text(); }, fails_with(ErrorKind::model, "operator set 6"));
}

}  // namespace
}  // namespace tercel::test
