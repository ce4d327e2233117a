// ImageInfo and Points on worked examples: torchvision's size rules, and each way in which OTX's classes go wrong.

#include "tercel/image_info.h"

#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;

TEST(ImageInfo, StartsWithOtxsDefaults) {
  const ImageInfo info({640, 480});
  EXPECT_EQ(info.size(), (Size{640, 480}));
  EXPECT_EQ(info.original_size(), info.size());
  EXPECT_EQ(info.padding(), Padding{});
  EXPECT_EQ(info.scale_factor().x, 1);
  EXPECT_FALSE(info.normalized());
  EXPECT_THAT(info.norm_mean(), ElementsAre(0, 0, 0));
  EXPECT_THAT(info.norm_std(), ElementsAre(1, 1, 1));
  EXPECT_EQ(info.color_order(), PixelFormat::rgb);
  EXPECT_FALSE(info.interpolation());
}

TEST(ImageInfo, CarriesItsIndexAndIgnoredLabelsThroughSteps) {
  const ImageInfo info = ImageInfo({8, 8}, PixelFormat::bgr).with_index(7).with_ignored_labels({2, 5}).rotate90();
  EXPECT_EQ(info.index(), 7);
  EXPECT_THAT(info.ignored_labels(), ElementsAre(2, 5));
  EXPECT_EQ(info.color_order(), PixelFormat::bgr);
}

TEST(ImageInfo, OneNumberSetsTheShorterSide) {
  const ImageInfo info = ImageInfo({640, 480}).resize_shorter(256);
  EXPECT_EQ(info.size(), (Size{341, 256}));
  EXPECT_DOUBLE_EQ(info.scale_factor().x, 341.0 / 640);
  EXPECT_DOUBLE_EQ(info.scale_factor().y, 256.0 / 480);
  EXPECT_EQ(ImageInfo({1280, 480}).resize_shorter(800, 1333).size(), (Size{1333, 499}));
  EXPECT_EQ(ImageInfo({480, 1280}).resize_longer(1000).size(), (Size{375, 1000}));
}

TEST(ImageInfo, ACropKeepsItsOffsetAndTheScale) {
  const ImageInfo info = ImageInfo({100, 100}).resize({200, 200}).crop({20, 40, 50, 50});
  EXPECT_EQ(info.to_original(Point{0, 0}), (Point{10, 20}));
  EXPECT_EQ(info.scale_factor().x, 2);
}

TEST(ImageInfo, AResizeAfterACropScalesTheCrop) {
  EXPECT_EQ(ImageInfo({1000, 1000}).crop({0, 0, 100, 100}).resize({200, 200}).scale_factor().x, 2);
  EXPECT_EQ(ImageInfo({1000, 1000}).resized_crop({50, 0, 100, 100}, {200, 200}).to_original(Point{200, 0}).x, 150);
}

TEST(ImageInfo, PadsAddUp) {
  EXPECT_EQ(ImageInfo({10, 10}).pad(Padding::all(10)).pad(Padding::symmetric(5, 1)).padding(),
            (Padding{15, 11, 15, 11}));
}

TEST(ImageInfo, AResizeScalesEarlierPadding) {
  const ImageInfo info = ImageInfo({100, 100}).pad(Padding::all(50)).resize({400, 400});
  EXPECT_EQ(info.scale_factor().x, 2);
  EXPECT_EQ(info.padding(), Padding::all(100));
}

TEST(ImageInfo, TheOrderOfCropAndPadMatters) {
  const ImageInfo start({100, 100});
  EXPECT_EQ(start.pad(Padding::all(10)).crop({5, 15, 50, 50}).padding(), (Padding{5, 0, 0, 0}));
  // What a crop has removed does not come back with the padding.
  EXPECT_EQ(start.crop({5, 15, 50, 50}).pad(Padding::all(10)).content(), (Box{10, 10, 60, 60}));
}

TEST(ImageInfo, CentreCropRoundsHalvesToEvenAndPadsRightAndDown) {
  const auto start = [](int margin) {
    return ImageInfo({10 + margin, 10}).center_crop({10, 10}).to_original(Point{}).x;
  };
  EXPECT_EQ(start(1), 0);
  EXPECT_EQ(start(3), 2);
  EXPECT_EQ(start(5), 2);
  EXPECT_EQ(ImageInfo({10, 10}).center_crop({13, 11}).padding(), (Padding{1, 0, 2, 1}));
}

TEST(ImageInfo, FlipsAndTurnsMoveShapesAndPadding) {
  const ImageInfo padded = ImageInfo({100, 50}).pad({1, 2, 3, 4});
  EXPECT_EQ(padded.flip_horizontal().padding(), (Padding{3, 2, 1, 4}));
  EXPECT_EQ(padded.flip_vertical().padding(), (Padding{1, 4, 3, 2}));
  EXPECT_EQ(padded.rotate90().padding(), (Padding{2, 3, 4, 1}));

  const ImageInfo turned = ImageInfo({100, 50}).resize({200, 50}).rotate90();
  EXPECT_EQ(turned.size(), (Size{50, 200}));
  EXPECT_EQ(turned.to_current(Point{100, 0}), (Point{0, 0}));  // Top right goes to top left.
  EXPECT_EQ(turned.to_current(Box{0, 0, 10, 20}), (Box{0, 180, 20, 200}));
  EXPECT_EQ(turned.scale_factor().y, 2);
  EXPECT_EQ(padded.rotate90(-1).padding(), padded.rotate90(3).padding());
}

TEST(ImageInfo, NormalisationsComposeForAnyNumberOfChannels) {
  const ImageInfo color = ImageInfo({4, 4}).normalize({0}, {255}).normalize({0.5, 0.25, 0}, {0.5, 0.5, 2});
  EXPECT_TRUE(color.normalized());
  EXPECT_THAT(color.norm_mean(), ElementsAre(127.5, 63.75, 0));
  EXPECT_THAT(color.norm_std(), ElementsAre(127.5, 127.5, 510));
  EXPECT_THAT(ImageInfo({4, 4}, PixelFormat::gray).normalize({3}, {2}).norm_mean(), ElementsAre(3));
  EXPECT_THAT(ImageInfo({4, 4}, PixelFormat::rgba).normalize({1, 2, 3, 4}, {1}).norm_mean(), ElementsAre(1, 2, 3, 4));
}

TEST(ImageInfo, StepsLeaveTheirStartAloneAndRecordTheInterpolation) {
  const ImageInfo start({10, 20});
  const ImageInfo next = start.resize({5, 5}, Interpolation::nearest).pad(Padding::all(1));
  EXPECT_EQ(start.size(), (Size{10, 20}));
  EXPECT_EQ(next.interpolation(), Interpolation::nearest);
}

TEST(ImageInfo, RefusesImpossibleSteps) {
  const ImageInfo info({10, 10});
  const auto refused = [](const std::string& text) { return fails_with(ErrorKind::argument, text); };
  EXPECT_THAT([&] { return info.resize({0, 5}); }, refused("0x5"));
  EXPECT_THAT([&] { return info.resize_shorter(8, 8); }, refused("max_size"));
  EXPECT_THAT([&] { return info.pad(Padding::all(-5)); }, refused("0x0"));
  EXPECT_THAT([&] { return info.pad(Padding::all(2'000'000'000)); }, refused("4000000010"));
  EXPECT_THAT([&] { return info.normalize({0, 0}, {1}); }, refused("2 values"));
  EXPECT_THAT([&] { return info.normalize({0}, {0}); }, refused("deviation of 0"));
  EXPECT_THAT([&] { return info.to_current(Points({}, {5, 5})); }, refused("canvas is 5x5"));
  EXPECT_THAT([] { return ImageInfo().resize_shorter(4); }, refused("0x0"));
}

TEST(Points, ResizeFollowsTheImageAndKeepsFractions) {
  const Points points = Points({{640, 480}, {1, 1}}, {640, 480}).resize_shorter(256);
  EXPECT_EQ(points.canvas(), (Size{341, 256}));
  EXPECT_DOUBLE_EQ(points[0].x, 341);
  EXPECT_DOUBLE_EQ(points[1].y, 256.0 / 480);
  EXPECT_TRUE(points.visible(0));
  EXPECT_DOUBLE_EQ(points.resize({640, 480})[1].x, 1);
}

TEST(Points, NegativePaddingHidesAPointAndOnlyClampMovesIt) {
  const Points cut = Points({{2, 2}, {6, 6}}, {10, 10}).pad({-4, -4, 0, 0});
  EXPECT_EQ(cut[0], (Point{-2, -2}));
  EXPECT_FALSE(cut.visible(0));
  EXPECT_TRUE(cut.visible(1));
  EXPECT_EQ(cut.clamp()[0], (Point{0, 0}));
  EXPECT_FALSE(cut.pad(Padding::all(4)).visible(0));
  EXPECT_EQ(Points({{11, 12}}, {10, 10}).clamp()[0], (Point{10, 10}));
}

}  // namespace
}  // namespace tercel::test
