#include "backends/tensorrt/profile.h"
#include "support/graph_text.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

/// It takes only sides that are multiples of 48.
constexpr std::string_view kCells = "input x: float32[N, 3, H, W]  y = SpaceToDepth(x, blocksize=48)  output y";

std::string plan(std::string_view graph, const EngineOptions& options, const std::string& input = "x") {
  const ShapeRange range = tensorrt::plan_profile({8, {{"", 17}}, parse_graph(graph)}, options).at(input);
  return to_string(range.least) + to_string(range.usual) + to_string(range.most);
}

TEST(Profile, SidesRunFrom32ToTwiceTheUsual) {
  const EngineOptions options{.batch = 4, .size = {320, 200}};
  EXPECT_EQ(plan("input x: float32[N, 3, H, W]  output x", options), "[1, 3, 32, 32][4, 3, 200, 320][4, 3, 400, 640]");
  EXPECT_EQ(plan("input x: uint8[1, ?, ?, 3]  output x", options), "[1, 32, 32, 3][1, 200, 320, 3][1, 400, 640, 3]");
  EXPECT_THAT(tensorrt::plan_profile({8, {{"", 17}}, parse_graph("input x: float32[1, 3]  output x")}, {}),
              testing::IsEmpty());
}

TEST(Profile, EachCornerMovesToWhatTheGraphTakes) {
  EXPECT_EQ(plan(kCells, {.size = {100, 200}}), "[1, 3, 48, 48][1, 3, 240, 144][1, 3, 384, 192]");
  EXPECT_EQ(plan(kCells, {.size = {20, 20}}), "[1, 3, 48, 48][1, 3, 48, 48][1, 3, 48, 48]");
}

TEST(Profile, AWiderRangeHoldsTheShapeThatMissed) {
  const ShapeRange narrow{{1, 3, 48, 48}, {1, 3, 96, 96}, {1, 3, 192, 192}};
  EXPECT_FALSE(narrow.contains({3, 3, 96, 288}));
  EXPECT_EQ(plan(kCells, {.reach = narrow.widened({3, 3, 96, 288})}), "[1, 3, 48, 48][3, 3, 96, 288][4, 3, 192, 480]");
}

TEST(Profile, WhatIsStatedStaysAndTheRestGivesWay) {
  EXPECT_EQ(plan(kCells, {.stated = {{"x", {.most = {8, 3, 96, 4800}}}}}),
            "[1, 3, 48, 48][1, 3, 96, 672][8, 3, 96, 4800]");
  EXPECT_EQ(plan("input x: float32[A, B]  output x", {.stated = {{"x", {.least = {2, 5}, .most = {3, 9}}}}}),
            "[2, 5][2, 9][3, 9]");
  EXPECT_EQ(plan("input n: int64[2]  y = ConstantOfShape(n)  output y",
                 {.stated = {{"n", {.least = {1, 1}, .most = {4, 6}}}}}, "n"),
            "[1, 1][4, 6][4, 6]");
}

TEST(Profile, WhatCannotBePlannedIsExplained) {
  const auto refused = [](const std::string& text) { return fails_with(ErrorKind::argument, text); };
  const auto with = [](const std::string& input, const ShapeRange& range) {
    return [=] { plan(kCells, {.stated = {{input, range}}}); };
  };
  EXPECT_THAT([] { plan("input x: float32[N, T]  output x", {}); }, refused("'x', [N, T], cannot be guessed"));
  EXPECT_THAT(with("y", {}), refused("no input 'y', only x"));
  EXPECT_THAT(with("x", {.least = {1, 4, 48, 48}}), refused("min_shapes gives 'x' the shape [1, 4, 48, 48]"));
  EXPECT_THAT(with("x", {.most = {1, 3, 960, 1000}}),
              refused("max_shapes: H must be a multiple of 48; W must be a multiple of 48"));
  EXPECT_THAT(with("x", {.usual = {2, 3, 48, 48}, .most = {1, 3, 48, 48}}), refused("outside its range"));
}

}  // namespace
}  // namespace tercel::test
