#include "base/text.h"
#include "graph/builder.h"
#include "graph/check.h"
#include "graph/onnx/onnx.h"
#include "support/graph_text.h"
#include "support/testing.h"
#include "tercel/shapes.h"

namespace tercel::test {
namespace {

void check(std::string_view text) { check_structure({.graph = parse_graph(text)}); }

TEST(Graph, TextSurvivesTheWayThroughOnnx) {
  const std::string text = R"(input x: float32[N, 3, ?]
input "odd name": int64[...]
const axes: int64[2] = [1, -1]
const half: float32[] = [0.5]
const weights: float32[64, 3]
y, "" = com.example.Op(x, "", axes, count=2, alpha=1.0, mode="a b", pads=[0, 1], scales=[0.5, 2.0])
z = If(y, then_branch={
  output x
})
value y: bool[(N + 1)//2]
output z
)";
  const std::string bytes = write_onnx({8, {{"", 18}}, parse_graph(text)});
  EXPECT_EQ(to_text(read_onnx(bytes).graph), text);
  EXPECT_THAT([] { parse_graph("y = Relu(x"); }, fails_with(ErrorKind::argument, "expected ,"));
}

TEST(Graph, TheBuilderMakesAModelThatThePublicFunctionAnnotates) {
  GraphBuilder builder("net");
  const std::string x = builder.input("x", Type::tensor(ElementType::float32, Dims{Dim::symbol("n"), 6}));
  const std::string rows = builder.node("Reshape", {x, builder.integers({-1, 4})});
  builder.output(builder.node("Transpose", {rows}, {integers_attribute("perm", {1, 0})}));
  const InferredShapes inferred = infer_shapes(as_bytes(write_onnx(std::move(builder).model({{"", 18}}))));
  EXPECT_EQ(read_onnx(as_text(inferred.model)).graph.outputs.at(0).type.to_string(), "float32[4, n + n//2]");
  EXPECT_THAT(inferred.constraints, testing::ElementsAre("n must be a multiple of 2"));
  EXPECT_TRUE(inferred.stops.empty());
}

TEST(Graph, NodesMayStandInAnyOrder) {
  const Graph graph = parse_graph("input x  c = If(x, then_branch={ output b })  b = Neg(a)  a = Neg(x)");
  EXPECT_THAT(execution_order(graph), testing::ElementsAre(2, 1, 0));
}

TEST(Graph, TheCheckerNamesTheNodeAndTheValue) {
  const auto refused = [](const std::string& text) { return fails_with(ErrorKind::model, text); };
  EXPECT_THAT([] { check("y = Relu(x)"); }, refused("the Relu node that gives 'y': nothing gives its input 'x'"));
  EXPECT_THAT([] { check("z = Add(a, b)  a = Neg(b)  b = Neg(a)"); },
              refused("gives 'a' is on a cycle: its input 'b'"));
  EXPECT_THAT([] { check("input c  y = If(c, then_branch={ output y })"); }, refused("on a cycle"));
  EXPECT_THAT([] { check("input x  x = Relu(x)"); }, refused("'x' already has another source"));
  EXPECT_THAT([] { check("output y"); }, refused("nothing gives the output 'y'"));
}

}  // namespace
}  // namespace tercel::test
