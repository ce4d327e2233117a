#include "tasks/postprocess.h"

#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <set>

#include "geometry/shapes.h"
#include "preprocess/preprocess.h"
#include "support/instruction_sets.h"
#include "support/tensors.h"
#include "support/testing.h"
#include "tasks/kernels.h"
#include "tasks/masks.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;

Result run(const std::vector<Tensor>& outputs, const HeadLayout& head, const Selection& selection = {},
           const ImageInfo& geometry = ImageInfo({640, 640})) {
  Result result{.geometry = geometry};
  postprocess(outputs, head, selection, result);
  return result;
}

std::vector<float> scores_of(const Result& result) {
  std::vector<float> scores(result.detections.size());
  std::ranges::transform(result.detections, scores.begin(), &Detection::score);
  return scores;
}

TEST(ScoreScan, FindsExactlyTheColumnsAboveTheThreshold) {
  for_each_instruction_set([] {
    for_seeds(200, [](Random& random) {
      const int rows = random.integer(1, 9);
      const int columns = random.integer(1, 70);
      std::vector<float> matrix(static_cast<std::size_t>(rows) * columns);
      std::set<std::uint32_t> expected;
      for (std::size_t i = 0; i < matrix.size(); ++i) {
        matrix[i] = std::array{0.1F, 0.5F, NAN, 0.6F}[std::max(random.integer(-20, 3), 0)];
        if (matrix[i] == 0.6F) expected.insert(i % columns);
      }
      EXPECT_THAT(kernels::columns_above(matrix.data(), rows, columns, 0.5F), testing::ElementsAreArray(expected));
    });
  });
}

TEST(Detect, SuppressesWithinAClassOrAcrossAllIfAsked) {
  const Tensor output = by_column({{100, 100, 50, 50, 0.6, 0},
                                   {101, 100, 50, 50, 0.9, 0.3},
                                   {100, 100, 50, 50, 0.3, 0.8},
                                   {300, 300, 50, 50, 0.25, 0}},  // Not above the threshold.
                                  100);
  const HeadLayout head{.classes = 2};
  EXPECT_THAT(scores_of(run({output}, head)), ElementsAre(0.9F, 0.8F));
  EXPECT_THAT(scores_of(run({output}, head, {.agnostic = true})), ElementsAre(0.9F));
  EXPECT_THAT(scores_of(run({output}, head, {.iou = 0.99F})), ElementsAre(0.9F, 0.8F, 0.6F));
  EXPECT_THAT(scores_of(run({output}, head, {.classes = {{1}}})), ElementsAre(0.8F));
}

TEST(Detect, SaysWhenMaxDetCutsAndNotWhenItJustFits) {
  const Tensor output = by_column({{100, 100, 9, 9, 0.6}, {200, 100, 9, 9, 0.9}, {200, 100, 9, 9, 0.5}}, 10);
  EXPECT_FALSE(run({output}, {.classes = 1}, {.max_det = 2}).truncated);
  const Result cut = run({output}, {.classes = 1}, {.max_det = 1});
  EXPECT_TRUE(cut.truncated);
  EXPECT_THAT(scores_of(cut), ElementsAre(0.9F));
}

TEST(Detect, OverlapIsJudgedBeforeClippingAndBoxesThatAreNotNumbersGo) {
  const Tensor output =
      by_column({{0, 50, 400, 100, 0.9}, {100, 50, 200, 100, 0.8}, {NAN, 1, 1, 1, 0.7}, {1, 1, INFINITY, 1, 0.7}}, 8);
  const Result result = run({output}, {.classes = 1});
  ASSERT_THAT(scores_of(result), ElementsAre(0.9F, 0.8F));
  EXPECT_EQ(result.detections[0].box, result.detections[1].box);
}

TEST(Obb, ADroppedBoxStillSuppressesAndNothingIsClipped) {
  const Tensor chain = by_column(
      {{0, 50, 40, 20, 0.9, 0}, {7, 50, 40, 20, 0.8, 0}, {14, 50, 40, 20, 0.7, 0}, {0, 50, 40, 20, 0.6, 1.5}}, 9);
  const Result result = run({chain}, {Task::obb, Layout::raw, 1, 1});
  ASSERT_THAT(scores_of(result), ElementsAre(0.9F, 0.6F));
  EXPECT_EQ(result.detections[0].box, (Box{-20, 40, 20, 60}));
  EXPECT_EQ(result.detections[1].rotated.value_or(RotatedBox()).angle, 1.5);
}

TEST(Pose, AKeypointStaysOnItsBoxCornerUnderOddPadding) {
  const Result result = run({by_column({{160, 160, 100, 100, 0.9, 110, 110, 0.1, -5, 999, 0.8}}, 7)},
                            {Task::pose, Layout::raw, 1, 6, {2, 3}}, {}, plan_input({.size = {320, 320}}, {483, 998}));
  const Detection& found = result.detections.at(0);
  EXPECT_EQ(found.keypoints.at(0).position, (Point{found.box.x1, found.box.y1}));
  EXPECT_NEAR(found.box.x1, (110 - 82) * 483.0 / 155, 1e-9);
  EXPECT_EQ(found.keypoints[0].confidence, 0.1F);
  EXPECT_EQ(found.keypoints.at(1).position, (Point{0, 998}));
}

TEST(FinalRows, AreFilteredButNotSuppressed) {
  const Tensor rows = by_row({{10, 10, 50, 50, 0.9, 1}, {10, 10, 50, 50, 0.8, 1}, {10, 10, 50, 50, 0.7, 0}}, 300);
  const HeadLayout head{.layout = Layout::final_rows, .classes = 2};
  EXPECT_THAT(scores_of(run({rows}, head)), ElementsAre(0.9F, 0.8F, 0.7F));
  EXPECT_THAT(scores_of(run({rows}, head, {.max_det = 1, .classes = {{0}}})), ElementsAre(0.7F));
  EXPECT_THAT([&] { run({rows}, {.layout = Layout::final_rows, .classes = 1}); },
              fails_with(ErrorKind::model, "class 1"));
}

TEST(Detr, BoxesScaleToTheOriginalUnclippedInBothForms) {
  const ImageInfo stretched = ImageInfo({1280, 320}).resize({640, 640});
  const Result rows =
      run({by_row({{0, 0.5, 0.25, 0.5, 0.9, 2}}, 300)}, {.layout = Layout::detr_rows, .classes = 3}, {}, stretched);
  const Result queries = run({by_row({{0.5, 0.5, 1, 1, 0.3, 0, 0}, {0, 0.5, 0.25, 0.5, 0.4, 0, 0.9}}, 300)},
                             {.layout = Layout::detr_queries, .classes = 3}, {}, stretched);
  for (const Result& result : {rows, queries}) {
    EXPECT_EQ(result.detections.at(0).box, (Box{-160, 80, 160, 240}));
    EXPECT_EQ(result.detections.at(0).label, 2);
  }
}

TEST(Yolov5, TheScoreIsObjectnessTimesClass) {
  const Tensor rows =
      by_row({{50, 50, 20, 20, 0.5, 0.25, 0.75}, {200, 50, 20, 20, 0.5, 0.5, 0}, {300, 50, 20, 20, 0.2, 2, 0}}, 30);
  const Result result = run({rows}, {.layout = Layout::yolov5, .classes = 2});
  ASSERT_THAT(scores_of(result), ElementsAre(0.375F));
  EXPECT_EQ(result.detections[0].label, 1);
}

TEST(Segment, ABoxPastTheEdgeKeepsItsMaskAndAnEmptyMaskDropsItsBox) {
  const Tensor output = by_column({{47.5, 47.5, 105, 105, 0.9, 1}, {300, 300, 50, 50, 0.8, -1}}, 9);
  const Result result = run({output, filled({1, 160, 160}, 1)}, {Task::segment, Layout::raw, 1, 1, {}, 0, 1});
  ASSERT_EQ(result.detections.size(), 1);
  EXPECT_EQ(result.detections[0].box, (Box{0, 0, 100, 100}));
  EXPECT_EQ(result.original_mask(result.detections[0]).area(), 100 * 100);
  EXPECT_EQ(bounds(result.polygon(result.detections[0])), (Box{0, 0, 99, 99}));
}

cv::Mat resized(const cv::Mat& map, Size size) {
  cv::Mat result;
  cv::resize(map, result, {size.width, size.height});
  return result;
}

/// The whole map of logits on the masks' canvas.
cv::Mat dense_logits(const Tensor& prototypes, std::span<const float> coefficients, const ImageInfo& geometry,
                     bool retina) {
  cv::Mat sum = cv::Mat::zeros(geometry.size().height / 4, geometry.size().width / 4, CV_32F);
  for (int k = 0; k < std::ssize(coefficients); ++k)
    sum += cv::Mat(sum.size(), CV_32F, prototypes[k].data()) * coefficients[k];
  if (!retina) return resized(sum, geometry.size());

  const Padding pad = geometry.padding();
  const int unit = std::gcd(std::gcd(std::gcd(pad.left, pad.right), std::gcd(pad.top, pad.bottom)), 4);
  const Rect content = round_to_rect(geometry.content());
  const cv::Mat enlarged = resized(sum, {geometry.size().width / unit, geometry.size().height / unit});
  return resized(enlarged({content.x / unit, content.y / unit, content.width / unit, content.height / unit}),
                 geometry.original_size());
}

TEST(Segment, MasksFromInsideTheBoxEqualThoseFromTheWholeMap) {
  for_each_instruction_set([] {
    for_seeds(100, [](Random& random) {
      const ImageInfo geometry =
          plan_input({.fit = static_cast<Fit>(random.integer(0, 1)), .size = {128, 128}}, random.size(200));
      const Tensor prototypes(ElementType::float32, {3, geometry.size().height / 4, geometry.size().width / 4});
      std::ranges::generate(prototypes.elements<float>(), [&] { return random.real(-1, 1); });
      const std::array<float, 3> coefficients{0.5F, -1, 2};
      const bool retina = random.integer(0, 1) == 1;
      const cv::Mat logits = dense_logits(prototypes, coefficients, geometry, retina);

      const Box box{random.real(-9, 60), random.real(-9, 60), random.real(0, 210), random.real(0, 210)};
      const Mask mask = MaskDecoder(prototypes, geometry, retina).decode(coefficients, box);
      ASSERT_EQ(mask.canvas(), (Size{logits.cols, logits.rows}));
      for (int y = 0; y < logits.rows; ++y) {
        for (int x = 0; x < logits.cols; ++x) {
          const float logit = x >= box.x1 && x < box.x2 && y >= box.y1 && y < box.y2 ? logits.at<float>(y, x) : -1;
          ASSERT_TRUE(std::abs(logit) < 1e-4 || mask.at(x, y) == (logit > 0)) << x << ", " << y;
        }
      }
    });
  });
}

TEST(Classify, ScoresComeBackUnchanged) {
  const Result result = run({by_row({{0.2, 0.7, 0.1}}, 1)[0]}, {Task::classify, Layout::probabilities, 3});
  EXPECT_THAT(result.probabilities, ElementsAre(0.2F, 0.7F, 0.1F));
  EXPECT_THAT(result.top(5), ElementsAre(1, 0, 2));
}

}  // namespace
}  // namespace tercel::test
