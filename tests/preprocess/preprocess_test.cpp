// The antialiased resize is held against Pillow in test_pillow.py.

#include "preprocess/preprocess.h"

#include <opencv2/imgproc.hpp>

#include "base/pixels.h"
#include "support/instruction_sets.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

Tensor prepared(const Image& image, const Recipe& recipe) {
  const ImageInfo geometry = plan_input(recipe, image.size());
  const Tensor batch(recipe.type, recipe.input_shape(1, geometry.size()));
  std::ranges::fill(std::span(static_cast<std::uint8_t*>(batch.data()), batch.byte_size()), 0xFF);
  preprocess(image, recipe, geometry, batch[0]);
  return batch[0];
}

/// RGB, by OpenCV.
cv::Mat letterboxed(const Image& image, const ImageInfo& geometry) {
  Image bgr = copy_as_bgr(image);
  const Padding pad = geometry.padding();
  cv::Mat result;
  cv::resize(cv::Mat(bgr.height(), bgr.width(), CV_8UC3, bgr.mutable_row(0)), result,
             {geometry.size().width - pad.left - pad.right, geometry.size().height - pad.top - pad.bottom});
  cv::copyMakeBorder(result, result, pad.top, pad.bottom, pad.left, pad.right, cv::BORDER_CONSTANT,
                     cv::Scalar::all(114));
  cv::cvtColor(result, result, cv::COLOR_BGR2RGB);
  return result;
}

void expect_as_opencv(const Image& image, const Recipe& recipe) {
  const cv::Mat expected = letterboxed(image, plan_input(recipe, image.size()));
  const Tensor tensor = prepared(image, recipe);
  std::vector<cv::Mat> planes(3);
  for (int c = 0; c < 3; ++c) planes[c] = cv::Mat(expected.size(), CV_32F, tensor[c].data());
  cv::Mat actual;
  cv::merge(planes, actual);
  ASSERT_TRUE(cv::checkRange(actual));
  cv::Mat scaled;
  expected.convertTo(scaled, CV_32F, 1.0 / 255);
  EXPECT_LT(cv::norm(actual, scaled, cv::NORM_INF), 2e-7);
}

TEST(Plan, LetterboxesAsUltralyticsDoes) {
  const Recipe square;
  const Recipe rect{.fit = Fit::rect};
  EXPECT_EQ(plan_input(square, {810, 1080}).padding(), (Padding{80, 0, 80, 0}));
  EXPECT_EQ(plan_input(rect, {810, 1080}).size(), (Size{480, 640}));
  EXPECT_EQ(plan_input(square, {640, 427}).padding(), (Padding{0, 106, 0, 107}));
  EXPECT_EQ(plan_input(rect, {640, 427}).padding(), (Padding{0, 10, 0, 11}));
  EXPECT_EQ(plan_input(rect, {500, 333}).padding(), (Padding{0, 11, 0, 11}));
  EXPECT_EQ(plan_input({.size = {320, 320}}, {483, 998}).padding().left, 82);
  EXPECT_EQ(plan_input(square, {256, 193}).content().height(), 482);  // 482.5 rounds to even.
  EXPECT_EQ(plan_input(rect, {5000, 1}).size(), (Size{640, 32}));
}

TEST(Preprocess, EqualsOpenCvToTheBitForAnySizeAndFormat) {
  for_each_instruction_set([] {
    for_seeds(250, [](Random& random) {
      const Image image = random.image(random.size(random.integer(0, 3) == 0 ? 3 : 400),
                                       static_cast<PixelFormat>(random.integer(0, 4)));
      expect_as_opencv(image, {.fit = static_cast<Fit>(random.integer(0, 2)), .size = random.size(200)});
    });
  });
}

TEST(Preprocess, EqualsOpenCvAtCommonSizes) {
  Random random(1);
  for (const Size size : {Size{640, 480}, Size{1280, 720}, Size{1920, 1080}, Size{4000, 3000}, Size{333, 500}}) {
    expect_as_opencv(random.image(size, PixelFormat::bgr), {});
  }
}

TEST(Preprocess, AViewIntoAWiderBufferEqualsItsCopy) {
  const Image wide = Random(2).image({400, 200}, PixelFormat::rgb);
  const Image view = Image::view(wide.row(199) + 30, {333, 200}, PixelFormat::rgb, -wide.row_stride());
  for (const Fit fit : {Fit::letterbox, Fit::center_crop}) {
    const Tensor expected = prepared(view.clone(), {.fit = fit, .size = {96, 96}});
    const Tensor actual = prepared(view, {.fit = fit, .size = {96, 96}});
    EXPECT_TRUE(std::ranges::equal(actual.elements<float>(), expected.elements<float>()));
  }
}

TEST(Preprocess, WritesEveryLayoutTypeAndChannelOrder) {
  const std::array<std::uint8_t, 6> pixels{10, 20, 30, 40, 50, 60};
  const Image image = Image::view(pixels.data(), {2, 1}, PixelFormat::rgb);
  const Tensor bytes = prepared(image, {.size = {2, 2},
                                        .pad_value = 7,
                                        .colors = PixelFormat::bgr,
                                        .layout = TensorLayout::nhwc,
                                        .type = ElementType::uint8});
  EXPECT_THAT(bytes.elements<std::uint8_t>(), testing::ElementsAre(30, 20, 10, 60, 50, 40, 7, 7, 7, 7, 7, 7));

  const Tensor halves =
      prepared(image, {.size = {2, 1}, .levels = {{10, 0, 40}, {2, 4, 8}}, .type = ElementType::float16}).to_float32();
  EXPECT_THAT(halves.elements<float>(), testing::ElementsAre(0, 15, 5, 12.5, -1.25, 2.5));

  const Tensor gray = prepared(image, {.size = {2, 1}, .colors = PixelFormat::gray, .type = ElementType::uint8});
  EXPECT_THAT(gray.elements<std::uint8_t>(), testing::ElementsAre(18, 48));
}

}  // namespace
}  // namespace tercel::test
