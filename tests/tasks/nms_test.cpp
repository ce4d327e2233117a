#include "tasks/nms.h"

#include <random>

#include "support/testing.h"

namespace tercel::test {
namespace {

std::vector<std::size_t> rows_of(const std::vector<Candidate>& candidates) {
  std::vector<std::size_t> rows(candidates.size());
  std::ranges::transform(candidates, rows.begin(), &Candidate::row);
  return rows;
}

TEST(Nms, ACrowdKeepsWhatComparingEveryPairKeeps) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
    const Selection selection{.iou = 0.1F * static_cast<float>(seed), .max_det = 5000};
    Candidates crowd;
    std::vector<Candidate> expected;
    for (std::size_t row = 0; row < 4000; ++row) {
      const float longest = row % 20 == 0 ? 500 : 40;
      const Candidate next{
          FloatBox::from_center(between(-50, 700), between(0, 400), between(-2, longest), between(0, longest)), 1,
          static_cast<int>(row % 3) * 39, row};
      crowd.boxes.push_back(next);
      const auto beats_it = [&](const Candidate& kept) {
        return kept.label == next.label && iou(as_ultralytics_rounds(kept.box, kept.label),
                                               as_ultralytics_rounds(next.box, next.label)) > selection.iou;
      };
      if (std::ranges::none_of(expected, beats_it)) expected.push_back(next);
    }
    EXPECT_LT(expected.size(), crowd.boxes.size());
    EXPECT_EQ(rows_of(suppress(crowd, selection)), rows_of(expected)) << "seed " << seed;
  }
}

TEST(Nms, SoDoesACrowdOfRotatedBoxes) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
    const Selection selection{.iou = 0.1F * static_cast<float>(seed), .max_det = 5000};
    std::vector<float> angles(3000);
    Candidates crowd{.extras = {angles.data(), 1, 0}};
    std::vector<Gaussian> seen;
    std::vector<Candidate> expected;
    for (std::size_t row = 0; row < angles.size(); ++row) {
      const float longest = row % 200 == 0 ? 400 : 40;
      angles[row] = between(-1, 3);
      const Candidate& next = crowd.boxes.emplace_back(Candidate{
          FloatBox::from_center(between(-50, 1500), between(0, 900), between(0, longest), between(0, 20)), 1, 0, row});
      const Gaussian box(rotated_box(next, crowd.extras));
      if (std::ranges::none_of(seen, [&](const Gaussian& rival) { return prob_iou(rival, box) > selection.iou; }))
        expected.push_back(next);
      seen.push_back(box);
    }
    EXPECT_LT(expected.size(), crowd.boxes.size());
    EXPECT_EQ(rows_of(suppress_rotated(crowd, selection)), rows_of(expected)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tercel::test
