#include "tasks/merge.h"

#include <numbers>

#include "geometry/shapes.h"
#include "predict/tiles.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr Size kPicture{260, 100};
constexpr Rect kLeft{0, 0, 100, 100};
constexpr Rect kMiddle{80, 0, 100, 100};
constexpr Rect kRight{160, 0, 100, 100};

Detection from(double x1, double x2, float score = 0.9F, int label = 0) { return {label, score, {x1, 40, x2, 60}}; }

auto spans(double x1, double x2) { return Field(&Detection::box, from(x1, x2).box); }

TEST(Merge, AViewThatHoldsAllOfAnObjectGivesItsShape) {
  EXPECT_THAT(merge_views({{kLeft, {from(85, 100)}}, {kMiddle, {from(86, 150, 0.5F)}}}, kPicture, false),
              ElementsAre(spans(86, 150)));
}

TEST(Merge, PiecesAreJoinedAcrossSeveralSeams) {
  const std::vector<View> views{{kLeft, {from(20, 100)}}, {kMiddle, {from(80, 180, 0.3F)}}, {kRight, {from(160, 240)}}};
  EXPECT_THAT(merge_views(views, kPicture, false), ElementsAre(spans(20, 240)));
}

TEST(Merge, TilesNeedNotOverlap) {
  EXPECT_THAT(merge_views({{kLeft, {from(70, 100)}}, {{100, 0, 100, 100}, {from(100, 120)}}}, kPicture, false),
              ElementsAre(spans(70, 120)));
}

TEST(Merge, APieceGoesIfAnotherTileSeesNothingThere) {
  EXPECT_THAT(merge_views({{kLeft, {from(85, 100), from(50, 100)}}, {kMiddle, {}}}, kPicture, false),
              ElementsAre(spans(50, 100)));
}

TEST(Merge, WhatOneViewKeepsApartStaysApart) {
  const std::vector<View> views{{kLeft, {from(10, 50), from(20, 60, 0.8F)}}, {to_rect(kPicture), {from(14, 54, 0.4F)}}};
  EXPECT_THAT(merge_views(views, kPicture, false), ElementsAre(spans(10, 50), spans(20, 60)));
}

TEST(Merge, ClassesMeetOnlyIfAgnostic) {
  const std::vector<View> views{{kLeft, {from(85, 95)}}, {kMiddle, {from(85, 95, 0.5F, 1)}}};
  EXPECT_EQ(merge_views(views, kPicture, false).size(), 2);
  EXPECT_EQ(merge_views(views, kPicture, true).size(), 1);
}

TEST(Merge, MasksAreUnited) {
  const auto filled = [](int x1, int x2) {
    Detection piece = from(x1, x2);
    piece.mask = Mask(kPicture, {x1, 40, x2 - x1, 20}, std::vector<std::uint8_t>(std::size_t{20} * (x2 - x1), 1));
    return piece;
  };
  const Mask whole = merge_views({{kMiddle, {filled(100, 180)}}, {kRight, {filled(160, 200)}}}, kPicture, false)
                         .at(0)
                         .mask.value_or(Mask());
  EXPECT_EQ(whole.region(), (Rect{100, 40, 100, 20}));
  EXPECT_EQ(whole.area(), 2000);
}

TEST(Merge, RotatedBoxesAreJoinedIfTheyLieAlong) {
  const auto bar = [](double along, double angle) {
    const RotatedBox box{{90 + along * std::cos(angle), 50 + along * std::sin(angle)}, 50, 6, angle};
    return Detection{0, 0.9F, bounds(box.corners()), box};
  };
  const std::vector<Detection> joined =
      merge_views({{kLeft, {bar(-12, 0.5)}}, {kMiddle, {bar(12, 0.5)}}}, kPicture, false);
  ASSERT_EQ(joined.size(), 1);
  const RotatedBox box = joined[0].rotated.value_or(RotatedBox());
  EXPECT_NEAR(box.width * box.height, 74 * 6, 0.01);
  EXPECT_NEAR(std::remainder(box.angle - 0.5, std::numbers::pi / 2), 0, 1e-4);
  EXPECT_EQ(merge_views({{kLeft, {bar(0, 0.7)}}, {kMiddle, {bar(0, -0.7)}}}, kPicture, false).size(), 2);
}

TEST(Tiles, CoverThePictureWithTheOverlap) {
  for_seeds(200, [](Random& random) {
    const int side = random.integer(16, 200);
    const Size picture{random.integer(side + 1, 1500), random.integer(1, side)};
    const auto overlap = static_cast<float>(random.real(0, 0.9));
    const std::vector<Rect> tiles = plan_tiles(picture, {{side, side}, overlap, 8 * random.integer(0, 4)});
    EXPECT_THAT(tiles.front(), testing::FieldsAre(0, 0, testing::Le(side), picture.height));
    EXPECT_EQ(tiles.back().right(), picture.width);
    for (std::size_t i = 1; i < tiles.size(); ++i)
      EXPECT_GE(tiles[i - 1].right() - tiles[i].x, static_cast<int>(static_cast<float>(side) * overlap));
  });
  EXPECT_EQ(plan_tiles({2400, 1920}, {{640, 640}, 0.2F, 32}).back(), (Rect{1792, 1344, 608, 576}));
  EXPECT_TRUE(plan_tiles({640, 480}, {{640, 640}, 0.2F}).empty());
  EXPECT_THAT([] { plan_tiles({9000, 9000}, {{16, 16}, 0}); }, fails_with(ErrorKind::limit, "tiles"));
}

}  // namespace
}  // namespace tercel::test
