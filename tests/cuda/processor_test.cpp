// The kernels against the CPU's path, which they must equal to the bit.

#include "cuda/processor.h"

#include <cmath>
#include <cstring>

#include "base/environment.h"
#include "preprocess/preprocess.h"
#include "support/testing.h"
#include "tasks/postprocess.h"

namespace tercel::test {
namespace {

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return std::data(choices)[random.integer(0, static_cast<int>(choices.size()) - 1)];
}

/// Boxes that crowd around a few places, with scores in steps so that some are tied, and a few that are not finite.
Tensor random_head(Random& random, const HeadLayout& head, std::int64_t anchors, Size canvas) {
  const Tensor tensor(ElementType::float32, {4 + head.classes + head.extras, anchors});
  for (std::int64_t anchor = 0; anchor < anchors; ++anchor) {
    const auto set = [&](std::int64_t row, double value) {
      tensor[row].elements<float>()[anchor] = static_cast<float>(value);
    };
    set(0, canvas.width * (random.integer(0, 4) / 4.0 + random.real(-0.03, 0.03)));
    set(1, canvas.height * (random.integer(0, 4) / 4.0 + random.real(-0.03, 0.03)));
    set(2, canvas.width * random.real(0, 0.4));
    set(3, random.integer(0, 200) == 0 ? INFINITY : canvas.height * random.real(0, 0.4));
    for (int label = 0; label < head.classes; ++label)
      set(4 + label, random.integer(0, 9) == 0 ? random.integer(0, 64) / 64.0 : 0);
    for (int extra = 0; extra < head.extras; ++extra) set(4 + head.classes + extra, random.real(-1, 1));
  }
  return tensor;
}

Tensor in_half(const Tensor& floats) {
  const Tensor halves(ElementType::float16, floats.shape());
  std::ranges::transform(floats.elements<float>(), halves.elements<std::uint16_t>().begin(), to_float16);
  return halves;
}

/// Every number of a result, in order.
std::vector<double> numbers_of(const Result& result) {
  std::vector<double> numbers{result.truncated ? 1.0 : 0.0};
  for (const Detection& found : result.detections) {
    numbers.insert(numbers.end(),
                   {1.0 * found.label, found.score, found.box.x1, found.box.y1, found.box.x2, found.box.y2});
    for (const Keypoint& point : found.keypoints) numbers.insert(numbers.end(), {point.position.x, point.position.y});
    if (found.rotated) numbers.push_back(found.rotated->angle);
    if (!found.mask) continue;
    const Rect region = found.mask->region();
    numbers.insert(numbers.end(), {1.0 * region.x, 1.0 * region.y, 1.0 * region.width});
    numbers.insert(numbers.end(), found.mask->pixels().begin(), found.mask->pixels().end());
  }
  numbers.insert(numbers.end(), result.probabilities.begin(), result.probabilities.end());
  return numbers;
}

class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::has_kernels()) {
      constexpr std::string_view kReason = "the kernels were not built, for want of nvcc 12 or later";
      if (environment("TERCEL_NO_SKIPS")) FAIL() << kReason;
      GTEST_SKIP() << kReason;
    }
    try {
      stream_ = std::make_unique<gpu::Stream>(gpu::Device::at(0));
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
    // Otherwise the CPU's path would be compared with itself.
    ASSERT_TRUE(cuda::Launcher(stream_->device()).can_launch());
    stages_ = std::make_unique<cuda::Processor>(stream_->device());
  }

  void expect_same_input(const Image& image, const Recipe& recipe) {
    const ImageInfo geometry = plan_input(recipe, image.size());
    const Tensor expected = Tensor(recipe.type, recipe.input_shape(1, geometry.size()))[0];
    preprocess(image, recipe, geometry, expected);

    gpu::Mirror memory(stream_->device());
    const Tensor target = memory.device.tensor(expected.type(), expected.shape());
    stages_->preprocess(image, recipe, geometry, target);
    const Tensor ours = stream_->download(target, memory.host);
    stream_->wait();
    EXPECT_EQ(std::memcmp(ours.data(), expected.data(), expected.byte_size()), 0);
  }

  /// Gives how many detections there were.
  std::size_t expect_same_result(const std::vector<Tensor>& outputs, const HeadLayout& head, const Selection& selection,
                                 const ImageInfo& geometry) {
    std::vector<gpu::Mirror> memory;
    std::vector<Tensor> uploaded;
    for (const Tensor& output : outputs) {
      gpu::Mirror& own = memory.emplace_back(stream_->device());
      const void* pinned = std::memcpy(own.host.reserve(output.byte_size()), output.data(), output.byte_size());
      stream_->upload(uploaded.emplace_back(own.device.tensor(output.type(), output.shape())).data(), pinned,
                      output.byte_size());
    }
    stream_->wait();

    Result ours{.geometry = geometry};
    Result expected{.geometry = geometry};
    stages_->postprocess(uploaded, head, selection, ours);
    postprocess(outputs, head, selection, expected);
    EXPECT_THAT(numbers_of(ours), testing::Pointwise(testing::NanSensitiveDoubleNear(0), numbers_of(expected)));
    return expected.detections.size();
  }

 private:
  std::unique_ptr<gpu::Stream> stream_;
  std::unique_ptr<cuda::Processor> stages_;
};

TEST_F(Kernels, AnyPictureBecomesTheSameInput) {
  for_seeds(300, [&](Random& random) {
    using enum PixelFormat;
    Recipe recipe{.fit = one_of(random, {Fit::letterbox, Fit::rect, Fit::stretch, Fit::center_crop, Fit::line}),
                  .size = {32 * random.integer(1, 4), 32 * random.integer(1, 4)},
                  .colors = one_of(random, {rgb, bgr, gray}),
                  .layout = one_of(random, {TensorLayout::nchw, TensorLayout::nhwc}),
                  .type = one_of(random, {ElementType::float32, ElementType::float16, ElementType::uint8})};
    if (random.integer(0, 1) == 0) recipe.levels = {{123.7F, 116.3F, 103.5F}, {58.4F, 57.1F, 57.4F}};
    if (recipe.fit == Fit::line) recipe.pad_value.reset();
    const Size size = one_of(
        random, {random.size(300), random.size(20), recipe.size, Size{2 * recipe.size.width, 2 * recipe.size.height}});
    expect_same_input(random.image(size, one_of(random, {rgb, bgr, rgba, bgra, gray})), recipe);
  });
}

TEST_F(Kernels, AFullHdFrameBecomesTheSameInput) {
  expect_same_input(Random(0).image({1920, 1080}, PixelFormat::bgr), {});
}

TEST_F(Kernels, EveryTaskGivesTheSameResult) {
  const std::array heads{
      HeadLayout{Task::detect, Layout::raw, 5}, HeadLayout{Task::detect, Layout::one_to_one, 5},
      HeadLayout{Task::pose, Layout::raw, 1, 6, {2, 3}}, HeadLayout{Task::obb, Layout::raw, 3, 1},
      HeadLayout{.task = Task::segment, .layout = Layout::raw, .classes = 3, .extras = 8, .prototype_output = 1}};
  std::size_t detections = 0;
  for_seeds(150, [&](Random& random) {
    const HeadLayout& head = heads.at(random.integer(0, heads.size() - 1));
    const ImageInfo geometry = plan_input({.fit = Fit::rect, .size = {160, 160}}, random.size(400));
    std::vector outputs{random_head(random, head, random.integer(1, 900), geometry.size())};
    if (head.prototype_output) {
      const Tensor& maps = outputs.emplace_back(
          ElementType::float32, Shape{head.extras, geometry.size().height / 4, geometry.size().width / 4});
      std::ranges::generate(maps.elements<float>(), [&] { return random.real(-1, 1); });
    }
    if (random.integer(0, 2) == 0) std::ranges::transform(outputs, outputs.begin(), in_half);

    Selection selection{.conf = one_of(random, {0.0F, 0.25F, 0.5F, 1.0F}),
                        .iou = one_of(random, {0.0F, 0.45F, 0.7F}),
                        .max_det = one_of<std::size_t>(random, {1, 10, 300}),
                        .agnostic = random.integer(0, 1) == 0,
                        .retina_masks = random.integer(0, 1) == 0};
    if (random.integer(0, 3) == 0) selection.classes = {0, 2, 99};
    detections += expect_same_result(outputs, head, selection, geometry);
  });
  EXPECT_GT(detections, 1000);
}

TEST_F(Kernels, AHeadWithoutKernelsComesDownWhole) {
  const std::vector outputs{Tensor::of({3}, std::array{0.2F, 0.7F, 0.1F})};
  expect_same_result(outputs, {Task::classify, Layout::probabilities, 3}, {}, ImageInfo({32, 32}));
}

}  // namespace
}  // namespace tercel::test
