// Regions and OCR through the public API, with models whose answers are plain to see.

#include <limits>

#include "base/text.h"
#include "support/onnx_writer.h"
#include "support/testing.h"
#include "tercel/ocr.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

/// 400 x 300. Red on the left, green at the top right, and blue at the bottom right.
Image quarters() {
  Image picture({400, 300}, PixelFormat::rgb);
  for (int y = 0; y < 300; ++y) {
    std::fill_n(picture.mutable_row(y), 3 * 400, 0);
    for (int x = 0; x < 400; ++x) picture.mutable_row(y)[3 * x + (x < 200 ? 0 : 1 + y / 150)] = 255;
  }
  return picture;
}

/// Finds one box, in the middle quarter of its 32 x 32 input.
OnnxModel middle_finder() {
  return {R"(input images: float32[1, 3, 32, 32]
             const row: float32[1, 1, 6] = [8, 8, 24, 24, 0.9, 0]
             const zero: float32[] = [0]
             mean = ReduceMean(images, keepdims=0)
             nothing = Mul(mean, zero)
             output0 = Add(row, nothing)
             output output0: float32[1, 1, 6])",
          {{"task", "detect"}, {"names", "{0: 'thing'}"}, {"end2end", "True"}}};
}

/// The label of each pixel is its strongest colour.
OnnxModel color_segmenter() {
  return {"input images: float32[N, 3, 32, 32]  output0 = Identity(images)  output output0: float32[N, 3, 32, 32]",
          {{"task", "semantic"}, {"names", "{0: 'red', 1: 'green', 2: 'blue'}"}}};
}

/// Each column is a step. Red is the blank, green reads as "g" and blue as "b".
OnnxModel color_reader() {
  return {R"(input x: float32[N, 3, 48, W]
             const order: int64[4] = [2, 1, 0, 2]
             const gains: float32[4] = [20, 20, 20, 0]
             columns = ReduceMean(x, axes=[2], keepdims=0)
             steps = Transpose(columns, perm=[0, 2, 1])
             classes = Gather(steps, order, axis=2)
             logits = Mul(classes, gains)
             y = Softmax(logits)
             output y: float32[N, W, 4])",
          {{"character", "g\nb"}}};
}

TEST(Regions, EachIsAnsweredInItsOwnPlaceWhateverTheBatch) {
  const std::array<Box, 3> boxes{{{10, 10, 190, 290}, {210, 10, 390, 100}, {300, 200, 900, 900}}};
  std::vector<Region> regions;
  regions.reserve(20);
  for (std::size_t i = 0; i < 20; ++i) regions.emplace_back(boxes.at(i % 3));
  for (const std::string batch : {"1", "4", "N"}) {
    const std::vector<Result> results =
        load(mean_color_model(batch + ", 3, 32, 32")).predict_regions(quarters(), regions);
    ASSERT_EQ(results.size(), regions.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_EQ(results[i].input, i);
      EXPECT_THAT(results[i].probabilities.at(i % 3), FloatNear(1, 1e-5));
      EXPECT_EQ(results[i].size(), (Size{400, 300}));
    }
  }
}

TEST(Regions, BoxesComeInThePicturesCoordinates) {
  const Model model = load(middle_finder());
  // Both scales are powers of two, so no coordinate is rounded.
  const Detection outer = model.predict_regions(quarters(), {Box{100, 40, 228, 168}}).at(0).detections.at(0);
  EXPECT_EQ(outer.box, (Box{132, 72, 196, 136}));
  const Result inner = model.predict_regions(quarters(), {outer}).at(0);
  EXPECT_EQ(inner.detections.at(0).box, (Box{148, 88, 180, 120}));
  EXPECT_EQ(inner.geometry.to_original(Box{0, 0, 32, 32}), outer.box);
}

TEST(Regions, SuppressedBoxesComeInThePicturesCoordinatesToo) {
  const Model model = load({R"(input images: float32[1, 3, 32, 32]
                               const columns: float32[1, 5, 2] = [16, 17, 16, 16, 16, 16, 16, 16, 0.9, 0.8]
                               const zero: float32[] = [0]
                               mean = ReduceMean(images, keepdims=0)
                               nothing = Mul(mean, zero)
                               output0 = Add(columns, nothing)
                               output output0: float32[1, 5, 2])",
                            {{"task", "detect"}, {"names", "{0: 'thing'}"}}});
  const Result result = model.predict_regions(quarters(), {Box{100, 40, 228, 168}}, {.keep_suppressed = true}).at(0);
  EXPECT_EQ(result.suppressed.at(0).box, (Box{136, 72, 200, 136}));
}

TEST(Regions, AMapIsReadAtThePicturesCoordinates) {
  const Result result = load(color_segmenter()).predict_regions(quarters(), {Box{168, 118, 232, 182}}).at(0);
  EXPECT_EQ(result.semantic.size, (Size{64, 64}));
  EXPECT_EQ(result.semantic.at(170, 150), 0);
  EXPECT_EQ(result.semantic.at(230, 120), 1);
  EXPECT_EQ(result.semantic.at(230, 180), 2);
}

TEST(Regions, ATiltedOneIsStraightenedForAClassifier) {
  // Its upright bounds reach into the blue, and it does not.
  const Quad corners{{{120, 160}, {160, 120}, {215, 175}, {175, 215}}};
  const Model model = load(mean_color_model("1, 3, 32, 32"));
  const std::vector<Result> results = model.predict_regions(quarters(), {corners, Box{120, 120, 215, 215}});
  EXPECT_LT(results[0].probabilities.at(2), 0.07);
  EXPECT_GT(results[1].probabilities.at(2), 0.1);
}

TEST(Regions, OneWithNoPixelsFailsAlone) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const Model model = load(mean_color_model("N, 3, 32, 32"));
  std::vector<bool> failed;
  for (const Result& result :
       model.predict_regions(quarters(), {Box{500, 0, 600, 9}, Box{0, 0, 9, 9}, Box{kNan, 0, 9, 9}, Box{5, 5, 5, 5}}))
    failed.push_back(result.error.has_value());
  EXPECT_THAT(failed, ElementsAre(true, false, true, true));
  EXPECT_TRUE(model.predict_regions(quarters(), {}).empty());
  EXPECT_THAT([&] { model.predict_regions({}, {Box{0, 0, 9, 9}}); }, fails_with(ErrorKind::input, "empty"));
}

TEST(Regions, ARecogniserReadsThemAlongTheirFirstSide) {
  const Quad downwards{{{330, 20}, {330, 280}, {300, 280}, {300, 20}}};
  const Quad upwards{{{300, 280}, {300, 20}, {330, 20}, {330, 280}}};
  const std::vector<Result> results =
      load(color_reader(), {.task = Task::ocr}).predict_regions(quarters(), {downwards, upwards});
  EXPECT_EQ(results.at(0).detections.at(0).text, "gb");
  EXPECT_EQ(results.at(1).detections.at(0).text, "bg");
  EXPECT_EQ(results.at(1).detections.at(0).corners, upwards);
}

TEST(Ocr, ReadsWhatAnyDetectorFinds) {
  const Ocr ocr({.detector = load(middle_finder()), .recognizer = load(color_reader(), {.task = Task::ocr})});
  const Image picture = quarters();
  const std::uint8_t* top_right = picture.row(0) + std::ptrdiff_t{3} * 250;
  const Result result = ocr.predict_one(Image::view(top_right, {128, 128}, PixelFormat::rgb, picture.row_stride()));
  ASSERT_EQ(result.detections.size(), 1);
  EXPECT_EQ(result.detections[0].text, "g");
  EXPECT_EQ(result.detections[0].box, (Box{32, 32, 96, 96}));
  EXPECT_TRUE(result.image.empty());
  EXPECT_THAT([] { Ocr({.recognizer = load(middle_finder())}); }, fails_with(ErrorKind::argument, "reads text"));
}

}  // namespace
}  // namespace tercel::test
