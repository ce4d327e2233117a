#include "tercel/tracker.h"

#include <numbers>
#include <opencv2/imgproc.hpp>
#include <set>

#include "geometry/opencv_view.h"
#include "geometry/quad.h"
#include "support/testing.h"
#include "tracking/assignment.h"

namespace tercel::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;
using tracking::Pair;

constexpr std::array kTypes{TrackerType::tracktrack, TrackerType::bytetrack, TrackerType::botsort};

Detection at(double x, float score = 0.9F) { return {0, score, {x, 100, x + 50, 200}}; }

std::vector<std::int64_t> ids(const std::vector<Detection>& tracked) {
  std::vector<std::int64_t> numbers(tracked.size());
  std::ranges::transform(tracked, numbers.begin(), [](const Detection& each) { return each.track_id.value_or(0); });
  return numbers;
}

auto is_near(const Box& box, double within) {
  return FieldsAre(DoubleNear(box.x1, within), DoubleNear(box.y1, within), DoubleNear(box.x2, within),
                   DoubleNear(box.y2, within));
}

TEST(Tracker, FiltersBoxesAsUltralyticsDoes) {
  const std::array<Box, 3> expected{{{107.877, 103.945, 161.791, 207.860},
                                     {108.020, 103.581, 159.887, 207.163},
                                     {107.142, 103.581, 160.713, 207.163}}};
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    Tracker tracker({kTypes.at(i)});
    tracker.update({{0, 0.9F, {100, 100, 150, 200}}});
    tracker.update({{0, 0.9F, {104, 102, 156, 204}}});
    EXPECT_THAT(tracker.update({{0, 0.9F, {108, 104, 162, 208}}}).at(0).box, is_near(expected.at(i), 1e-3));
  }
}

TEST(Tracker, AnIdSurvives31MissedFramesButNot32) {
  for (const TrackerType type : kTypes) {
    for (const int missed : {31, 32}) {
      Tracker tracker({type});
      for (int frame = 0; frame < 3; ++frame) tracker.update({at(100)});
      for (int frame = 0; frame < missed; ++frame) EXPECT_THAT(tracker.update({}), IsEmpty());
      for (int frame = 0; frame < 2; ++frame) tracker.update({at(100)});
      tracker.update({});  // Ultralytics forgets a track that was found again at the last moment.
      for (int frame = 0; frame < 2; ++frame) tracker.update({at(100)});
      const std::int64_t id = ids(tracker.update({at(100)})).at(0);
      EXPECT_EQ(id == 1, missed == 31);
    }
  }
}

TEST(Tracker, ANewcomerIsShownOnceItIsConfirmed) {
  for (const TrackerType type : kTypes) {
    Tracker tracker({type});
    EXPECT_THAT(ids(tracker.update({at(0)})), ElementsAre(1));
    EXPECT_THAT(ids(tracker.update({at(300), at(0), at(600)})), ElementsAre(1));
    tracker.update({at(600), at(0)});
    EXPECT_THAT(ids(tracker.update({at(600), at(0)})), ElementsAre(1, 3));
    tracker.reset();
    EXPECT_THAT(ids(tracker.update({at(600)})), ElementsAre(1));
  }
}

TEST(Tracker, AWeakDetectionContinuesATrackAndStartsNone) {
  for (const TrackerType type : kTypes) {
    const float weak = type == TrackerType::tracktrack ? 0.4F : 0.2F;
    Tracker tracker({type});
    for (int frame = 0; frame < 3; ++frame) tracker.update({at(0), at(300, weak)});
    Detection relabelled = at(2, weak);
    relabelled.label = 7;
    const std::vector<Detection> tracked = tracker.update({at(300, weak), relabelled});
    ASSERT_THAT(ids(tracked), ElementsAre(1));
    EXPECT_EQ(std::pair(tracked[0].label, tracked[0].score), std::pair(7, weak));
  }
}

TEST(Tracker, TrackTrackRecoversASuppressedBoxAndClipsToThePicture) {
  Tracker tracker;
  for (int frame = 0; frame < 3; ++frame) tracker.update({at(0), at(20)});
  Result result{.geometry = ImageInfo({60, 300}), .detections = {at(0)}, .suppressed = {at(20)}};
  tracker.update(result);
  ASSERT_THAT(ids(result.detections), ElementsAre(1, 2));
  EXPECT_THAT(result.detections[1].box, is_near({20, 100, 60, 200}, 1e-6));
}

TEST(Tracker, ARotatedBoxKeepsItsSidesAndItsAngle) {
  for (const TrackerType type : kTypes) {
    Tracker tracker({type});
    tracker.update({{.score = 0.9F, .rotated = RotatedBox{{50, 50}, 40, 10, 0.1}}});
    const auto tracked =
        tracker.update({{.score = 0.9F, .rotated = RotatedBox{{50, 50}, 10, 40, 0.12 + std::numbers::pi / 2}}});
    EXPECT_THAT(tracked.at(0).rotated, testing::Optional(FieldsAre(Point{50, 50}, DoubleNear(40, 1e-9),
                                                                   DoubleNear(10, 1e-9), DoubleNear(0.12, 1e-9))));
  }
}

TEST(Tracker, TracksMoveWithTheCamera) {
  Image coarse = Random(1).image({100, 40}, PixelFormat::gray);
  Image scenery({1600, 640}, PixelFormat::gray);
  cv::resize(as_mat(coarse), as_mat(scenery), {1600, 640}, 0, 0, cv::INTER_CUBIC);
  for (const TrackerType type : {TrackerType::tracktrack, TrackerType::botsort}) {
    for (const bool follows : {true, false}) {
      Tracker tracker({.type = type, .camera_motion = follows});
      std::vector<Detection> tracked;
      for (const int left : {0, 0, 0, 16})  // A jolt wider than the object.
        tracked =
            tracker.update({{0, 0.9F, {200.0 - left, 100, 212.0 - left, 200}}}, part_of(scenery, {left, 0, 640, 480}));
      ASSERT_EQ(tracked.size(), follows ? 1 : 0);
      for (const Detection& each : tracked) EXPECT_THAT(each.box, is_near({184, 100, 196, 200}, 0.1));
    }
  }
}

TEST(Tracker, PassesOverBoxesThatAreNone) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  for (const TrackerType type : kTypes) {
    Tracker tracker({type});
    const Image speck = Random(1).image({1, 1}, PixelFormat::rgb);
    EXPECT_THAT(ids(tracker.update({{0, 0.9F, {5, 5, 5, 9}}, at(nan), at(0, std::nanf("")), at(0)}, speck)),
                ElementsAre(1));
  }
  EXPECT_THAT([] { Tracker({.match_thresh = 2.0F}); }, fails_with(ErrorKind::argument, "match_thresh"));
}

double least_cost(std::span<const Pair> pairs, unsigned rows, unsigned columns, double limit) {
  if (pairs.empty()) return 0;
  const auto [row, column, cost] = pairs.front();
  const double without = least_cost(pairs.subspan(1), rows, columns, limit);
  if ((rows >> row & 1U) != 0 || (columns >> column & 1U) != 0) return without;
  return std::min(without,
                  cost - limit + least_cost(pairs.subspan(1), rows | 1U << row, columns | 1U << column, limit));
}

TEST(Assignment, IsAsCheapAsAnyOther) {
  for_seeds(300, [](Random& random) {
    const double limit = random.real(0.2, 1);
    std::vector<Pair> pairs;
    for (std::size_t cell = 0; cell < 30; ++cell) {
      if (const double cost = random.real(0, 1); cost < limit) pairs.push_back({cell / 6, cell % 6, cost});
    }
    double total = 0;
    std::set<std::size_t> columns;
    for (const Pair& match : tracking::assign_optimally(pairs, limit)) {
      total += match.cost - limit;
      EXPECT_TRUE(columns.insert(match.column).second);
    }
    EXPECT_NEAR(total, least_cost(pairs, 0, 0, limit), 1e-12);
  });
}

TEST(Assignment, InRoundsTheLimitFalls) {
  const std::vector<Pair> pairs{{0, 0, 0.1}, {1, 0, 0.2}, {1, 1, 0.67}};
  EXPECT_EQ(tracking::assign_in_rounds(pairs, 0.7, 0.05).size(), 1);
  EXPECT_EQ(tracking::assign_in_rounds(pairs, 0.7, 0.01).size(), 2);
}

}  // namespace
}  // namespace tercel::test
