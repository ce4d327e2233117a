#include "tasks/recognise.h"

#include "support/tensors.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

/// A box in pixels, then scores near zero, then the extras.
std::vector<float> box_with(int scores, const std::vector<float>& extras = {}) {
  std::vector<float> values{320, 320, 64, 64};
  values.insert(values.end(), scores, 0.01F);
  values.insert(values.end(), extras.begin(), extras.end());
  return values;
}

Metadata named(int count, std::optional<Task> task = std::nullopt) {
  return {task, std::vector<std::string>(count, "name")};
}

HeadLayout head_of(const std::vector<Tensor>& outputs, const Metadata& metadata = {}) {
  return recognise_head(outputs, metadata, {640, 640});
}

auto is(Task task, Layout layout, int classes) {
  return testing::AllOf(testing::Field("task", &HeadLayout::task, task),
                        testing::Field("layout", &HeadLayout::layout, layout),
                        testing::Field("classes", &HeadLayout::classes, classes));
}

TEST(Recognise, EachTaskWithoutMetadata) {
  EXPECT_THAT(head_of({by_column({box_with(80)}, 8400)}), is(Task::detect, Layout::raw, 80));
  EXPECT_THAT(head_of({by_column({box_with(15, {-0.3})}, 8400)}), is(Task::obb, Layout::raw, 15));
  EXPECT_THAT(head_of({filled({1000}, 0.001F)}), is(Task::classify, Layout::probabilities, 1000));

  const HeadLayout segment = head_of({filled({32, 160, 160}, 1), by_column({box_with(3 + 32)}, 8400)});
  EXPECT_THAT(segment, is(Task::segment, Layout::raw, 3));
  EXPECT_EQ(segment.main_output, 1);

  const HeadLayout pose = head_of({by_column({box_with(2, {9, 9, 0.5, 9, 9, 0.5})}, 8400)});
  EXPECT_THAT(pose, is(Task::pose, Layout::raw, 2));
  EXPECT_EQ(pose.keypoints.count, 2);
  EXPECT_EQ(head_of({by_column({box_with(2, {9, 9, 9, 9, 9, 9})}, 8400)}).keypoints.count, 3);
}

TEST(Recognise, TheUnitOfBoxesIsDecidedOnceByTheTrialRun) {
  Metadata metadata = named(1, Task::detect);
  metadata.may_normalise = true;
  const HeadLayout pixels = head_of({by_column({{4, 4, 9, 9, 0}, {600, 600, 9, 9, 0}}, 8400)}, metadata);
  const HeadLayout shares = head_of({by_column({{0.1, 0.1, 3, 3, 0}, {0.9, 0.9, 0.1, 0.1, 0}}, 8400)}, metadata);
  EXPECT_FALSE(gives_shares(by_column({{1, 1, 1, 1, 0.9}}, 8400), pixels));  // A speck in the corner.
  EXPECT_TRUE(gives_shares(by_column({{2.5, 0.5, 3, 3, 0.9}}, 8400), shares));

  metadata.holds_nms = true;
  const HeadLayout unseen = head_of({filled({300, 6}, 0)}, metadata);
  EXPECT_TRUE(gives_shares(by_row({{0.1, 0.1, 0.5, 0.5, 0.9, 0}}, 300), unseen));
  EXPECT_FALSE(gives_shares(by_row({{1, 1, 50, 50, 0.9, 0}}, 300), unseen));
}

TEST(Recognise, FinalRowsByMetadataOrShape) {
  const Tensor rows = by_row({box_with(2)}, 300);
  EXPECT_THAT(head_of({rows}, named(80, Task::detect)), is(Task::detect, Layout::final_rows, 80));
  EXPECT_THAT(head_of({filled({300, 6}, 0)}), is(Task::detect, Layout::final_rows, 999));
  EXPECT_THAT(head_of({filled({300, 7}, 0)}), is(Task::obb, Layout::final_rows, 999));
  EXPECT_THAT(head_of({filled({300, 38}, 0), filled({32, 160, 160}, 0)}), is(Task::segment, Layout::final_rows, 999));
  EXPECT_THAT(head_of({filled({10, 57}, 0)}, {.end2end = true}), is(Task::pose, Layout::final_rows, 999));
}

TEST(Recognise, RtDetrInBothFormsEvenWithTwoClasses) {
  const Tensor rows = by_row({{0.5, 0.5, 0.1, 0.1, 0.3, 1}}, 300);
  const Tensor queries = by_row({{0.5, 0.5, 0.1, 0.1, 0.3, 0.2}}, 300);
  Metadata metadata = named(2, Task::detect);
  for (const BoxOrigin origin : {BoxOrigin::queries, BoxOrigin::unknown}) {
    metadata.box_origin = origin;
    EXPECT_THAT(head_of({rows}, metadata), is(Task::detect, Layout::detr_rows, 2));
    EXPECT_THAT(head_of({queries}, metadata), is(Task::detect, Layout::detr_queries, 2));
  }
  EXPECT_THAT(head_of({filled({300, 84}, 0.1F)}, named(80, Task::detect)), is(Task::detect, Layout::detr_queries, 80));
  EXPECT_THAT(head_of({filled({300, 84}, 0.1F)}), is(Task::detect, Layout::detr_queries, 80));
}

TEST(Recognise, LegacyYolov5EvenWithOneClass) {
  EXPECT_THAT(head_of({by_row({box_with(81)}, 25200)}, named(80)), is(Task::detect, Layout::yolov5, 80));
  EXPECT_THAT(head_of({by_row({box_with(2)}, 25200)}), is(Task::detect, Layout::yolov5, 1));
  EXPECT_THAT(head_of({by_row({box_with(2)}, 25200)}, named(1, Task::detect)), is(Task::detect, Layout::yolov5, 1));
  EXPECT_THAT(head_of({by_row({box_with(81 + 32)}, 25200), filled({32, 160, 160}, 0)}, named(80)),
              is(Task::segment, Layout::yolov5, 80));
}

TEST(Recognise, NamesAndTaskSettleWhatValuesCannot) {
  const Tensor output = by_column({box_with(3)}, 8400);
  EXPECT_THAT(head_of({output}, {Task::obb}), is(Task::obb, Layout::raw, 2));
  EXPECT_THAT(head_of({by_column({box_with(7)}, 8400)}, named(1, Task::pose)), is(Task::pose, Layout::raw, 1));
  EXPECT_THAT(head_of({by_column({box_with(2)}, 6)}, named(2, Task::detect)).task, Task::detect);
}

TEST(Recognise, ContradictionsAreErrors) {
  const Tensor output = by_column({box_with(80)}, 8400);
  const auto refused = [](const std::string& text) { return fails_with(ErrorKind::model, text); };
  EXPECT_THAT([&] { head_of({output}, named(3, Task::detect)); }, refused("3 class names"));
  EXPECT_THAT([&] { head_of({output}, named(79)); }, refused("79 class names"));
  EXPECT_THAT([&] { head_of({output}, {Task::segment}); }, refused("are those of detect"));
  EXPECT_THAT([&] { head_of({by_row({box_with(80)}, 8400)}); }, refused("a row for each anchor"));
  EXPECT_THAT([&] { head_of({filled({19, 80, 80}, 0)}); }, refused("not those of a task"));
  EXPECT_THAT([&] { head_of({filled({4, 8400}, 0)}); }, refused("no room"));
}

}  // namespace
}  // namespace tercel::test
