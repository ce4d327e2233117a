#include "geometry/shapes.h"

#include "geometry/overlap.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;

Mask mask_of(Size canvas, const std::vector<Rect>& blocks) {
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(canvas.width) * canvas.height);
  for (const Rect& block : blocks) {
    for (int y = block.y; y < block.bottom(); ++y) std::fill_n(&pixels[y * canvas.width + block.x], block.width, 1);
  }
  return {canvas, to_rect(canvas), pixels};
}

double ring_area(const Polygon& ring) {
  double twice = 0;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const Point next = ring[(i + 1) % ring.size()];
    twice += ring[i].x * next.y - next.x * ring[i].y;
  }
  return std::abs(twice) / 2;
}

TEST(Overlap, IouHasNoPlusOne) {
  EXPECT_FLOAT_EQ(iou(FloatBox{0, 0, 10, 10}, {5, 0, 15, 10}), 1.0F / 3);
  EXPECT_EQ(iou(FloatBox{0, 0, 10, 10}, {10, 0, 20, 10}), 0);
}

TEST(Overlap, ProbIouMatchesUltralytics) {
  const Gaussian box({{50, 50}, 40, 20, 0});
  EXPECT_NEAR(prob_iou(box, Gaussian({{55, 50}, 40, 20, 0.5})), 0.7087, 5e-5);
  EXPECT_NEAR(prob_iou(box, box), 0.9995, 6e-5);
}

TEST(Shapes, RotatedCornersComeInUltralyticsOrder) {
  EXPECT_THAT((RotatedBox{{10, 10}, 4, 2, 0}.corners()),
              ElementsAre(Point{12, 11}, Point{12, 9}, Point{8, 9}, Point{8, 11}));
}

TEST(Shapes, APixelIsInABoxFromItsLeftEdgeUpToItsRight) {
  EXPECT_EQ(pixels_within({1, 1.5, 4, 4.5}, {10, 10}), (Rect{1, 2, 3, 3}));
  EXPECT_EQ(pixels_within({-5, -5, 1e30, 2}, {10, 10}), (Rect{0, 0, 10, 2}));
  EXPECT_TRUE(pixels_within({8, 8, 2, 2}, {10, 10}).empty());
}

TEST(Mask, StoresOnlyItsRegion) {
  const Mask mask({100, 100}, {10, 20, 2, 2}, {1, 0, 1, 1});
  EXPECT_TRUE(mask.at(10, 20));
  EXPECT_FALSE(mask.at(11, 20));
  EXPECT_FALSE(mask.at(-1, 500));
  EXPECT_EQ(mask.area(), 3);
  EXPECT_THAT(mask.outline(), ElementsAre(Point{10, 20}, Point{10, 21}, Point{11, 21}));
  EXPECT_THAT([] { Mask({4, 4}, {3, 3, 2, 1}, {1, 1}); }, fails_with(ErrorKind::argument, "not on its canvas"));
  EXPECT_THAT([] { Mask({4, 4}, {0, 0, 2, 2}, {1}); }, fails_with(ErrorKind::argument, "cannot hold 1"));
}

TEST(Mask, BridgesPiecesAtTheirNearestPointsWithoutAddingArea) {
  const Polygon ring = mask_of({60, 40}, {{3, 2, 6, 4}, {20, 12, 6, 6}}).outline();
  EXPECT_THAT(ring, ElementsAre(Point{20, 12}, Point{20, 17}, Point{25, 17}, Point{25, 12}, Point{20, 12}, Point{8, 5},
                                Point{8, 2}, Point{3, 2}, Point{3, 5}, Point{8, 5}));
  EXPECT_EQ(ring_area(ring), 5 * 3 + 5 * 5);
  EXPECT_TRUE(mask_of({4, 4}, {}).outline().empty());
}

}  // namespace
}  // namespace tercel::test
