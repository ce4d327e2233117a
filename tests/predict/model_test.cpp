// The public API, with a model whose answer is its picture's colour.

#include "tercel/model.h"

#include <future>
#include <numeric>
#include <thread>

#include "base/tensor.h"
#include "base/text.h"
#include "media/picture.h"
#include "support/onnx_writer.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

static_assert(std::ranges::input_range<Results>);

Model mean_color(std::int64_t batch = 1) {
  return load(mean_color_model((batch == kDynamic ? "N" : std::to_string(batch)) + ", 3, 32, 32"),
              {.performance = Performance::throughput});
}

Image plain(int level, Size size = {40, 30}) {
  Image image(size, PixelFormat::gray);
  std::fill_n(image.mutable_row(0), size.width * size.height, level);
  return image;
}

Bytes jpeg(int level) {
  const std::string encoded = encode_jpeg(plain(level));
  return {encoded.begin(), encoded.end()};
}

/// An animated PNG's first frame, which a worker warns of as it reads it.
Bytes two_frames() {
  constexpr std::string_view kFrameControl{"\0\0\0\0fcTL\xd4\x25\x97\x51", 12};
  std::string png = encode_png(plain(1));
  png.insert(png.find("IEND") - 4, kFrameControl);  // A chunk's length stands before its type.
  return {png.begin(), png.end()};
}

/// -1 for a failure.
int level_of(const Result& result) {
  return result.error ? -1 : static_cast<int>(std::lround(result.probabilities.at(0) * 255));
}

std::vector<int> levels_of(Results results) {
  std::vector<int> levels;
  for (const Result& result : results) levels.push_back(level_of(result));
  return levels;
}

std::vector<int> counting(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Pictures of levels 0, 1, 2... whose sizes, and so costs, differ widely.
Source ramp(int count, int* taken = nullptr) {
  return [count, taken, next = 0]() mutable -> std::optional<Input> {
    if (next == count) return std::nullopt;
    if (taken != nullptr) ++*taken;
    const int side = next % 5 == 0 ? 600 : 8;
    return plain(next++ % 256, {side, side});
  };
}

TEST(Model, DescribesItself) {
  const Model model = mean_color();
  EXPECT_EQ(model.task(), Task::classify);
  EXPECT_THAT(model.names(), ElementsAre("red", "green", "blue"));
  EXPECT_EQ(model.imgsz(), (Size{32, 32}));
  EXPECT_THAT(model.runtime(), HasSubstr("fp32"));
}

TEST(Model, ResultsComeInOrderForAnyBatch) {
  const Warnings quiet;
  for (const std::int64_t exported : {std::int64_t{1}, std::int64_t{4}, kDynamic}) {
    for (const int batch : {1, 3})
      EXPECT_EQ(levels_of(mean_color(exported).predict(ramp(50), {.batch = batch})), counting(50));
  }
}

TEST(Model, TakesEveryKindOfSource) {
  const Scratch folder;
  const Model model = mean_color();
  const std::string file = folder.write("a.jpg", encode_jpeg(plain(10)));
  const std::vector<Image> images{plain(1), plain(2)};
  EXPECT_THAT(levels_of(model.predict(file)), ElementsAre(10));
  EXPECT_THAT(levels_of(model.predict(std::filesystem::path(folder.path()))), ElementsAre(10));
  EXPECT_THAT(levels_of(model.predict(plain(20))), ElementsAre(20));
  EXPECT_THAT(levels_of(model.predict(jpeg(30))), ElementsAre(30));
  EXPECT_THAT(levels_of(model.predict(images)), ElementsAre(1, 2));
  EXPECT_THAT(levels_of(model.predict(std::vector<Input>{file, jpeg(30), plain(20)})), ElementsAre(10, 30, 20));
  EXPECT_THAT(levels_of(model.predict(images | std::views::reverse)), ElementsAre(2, 1));
  EXPECT_EQ(model.predict_one(plain(5)).path, "image0.jpg");
  EXPECT_EQ(model.predict_one({jpeg(5), "camera"}).path, "camera");
}

TEST(Model, AFailedInputIsAResultAndTheRestGoOn) {
  const Model model = mean_color(2);
  const std::vector<Input> inputs{plain(1), Bytes{1, 2, 3}, "absent.jpg", Image(), plain(5)};
  EXPECT_THAT(levels_of(model.predict(inputs)), ElementsAre(1, -1, -1, -1, 5));
  EXPECT_THAT([&] { model.predict_one("absent.jpg"); }, fails_with(ErrorKind::input, "absent.jpg: no such file"));
}

TEST(Model, AnIteratorMayReuseItsBufferAndRunsOnTheCallersThread) {
  Image buffer({1, 1}, PixelFormat::gray);
  int next = 0;
  const auto camera = [&, caller = std::this_thread::get_id()]() -> std::optional<Input> {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (next == 100) return std::nullopt;
    *buffer.mutable_row(0) = next++;
    return next % 2 == 0 ? buffer : Image::view(buffer.row(0), {1, 1}, PixelFormat::gray);
  };
  EXPECT_EQ(levels_of(mean_color().predict(camera)), counting(100));
}

TEST(Model, WhatAnIteratorThrowsComesAfterTheResultsBeforeIt) {
  Results results = mean_color().predict([next = 0]() mutable -> std::optional<Input> {
    if (next == 2) throw std::logic_error("mine");
    return plain(next++);
  });
  EXPECT_TRUE(results.next());
  EXPECT_TRUE(results.next());
  EXPECT_THROW(results.next(), std::logic_error);
  EXPECT_FALSE(results.next());
}

TEST(Model, ReadsOnlyAFewPicturesAheadOfASlowReader) {
  int taken = 0;
  Results results = load(mean_color_model("1, 3, 32, 32")).predict(ramp(1'000'000, &taken));
  EXPECT_EQ(taken, 0);
  for (int read = 1; read <= 100; ++read) {
    ASSERT_TRUE(results.next());
    ASSERT_LE(taken, read + 4);
  }
}

TEST(Model, AStopTokenEndsTheRange) {
  std::stop_source stop;
  int seen = 0;
  for (const Result& result : mean_color().predict(ramp(1'000'000), {.stop = stop.get_token()})) {
    EXPECT_EQ(level_of(result), seen);
    if (++seen == 7) stop.request_stop();
  }
  EXPECT_EQ(seen, 7);
  EXPECT_THAT([&] { mean_color().predict_one(plain(1), {.stop = stop.get_token()}); },
              fails_with(ErrorKind::stopped, "stopped"));
}

TEST(Model, ThreadsShareOneModel) {
  const Model model = mean_color();
  const auto work = [&] {
    EXPECT_EQ(levels_of(model.predict(ramp(60))), counting(60));
    for (const int level : counting(30)) EXPECT_EQ(level_of(model.predict_one(plain(level))), level);
  };
  std::array<std::future<void>, 4> threads;
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
}

TEST(Model, OptionsLastOneCall) {
  const Model model = load(mean_color_model("N, 3, H, W"));
  const Result large = model.predict_one(plain(1), {.imgsz = Size{64, 64}, .keep_image = true});
  EXPECT_EQ(large.geometry.size(), (Size{64, 64}));
  EXPECT_EQ(large.image.size(), (Size{40, 30}));
  const Result usual = model.predict_one(plain(1));
  EXPECT_EQ(usual.geometry.size(), (Size{32, 32}));
  EXPECT_TRUE(usual.image.empty());
}

TEST(Model, WarnsOnceOfAnOptionThatItCannotHonour) {
  const Model model = mean_color();
  const Warnings warnings;
  for (int call = 0; call < 2; ++call) model.predict_one(plain(1), {.augment = true});
  EXPECT_THAT(warnings.messages(), ElementsAre(HasSubstr("augment")));
}

TEST(Model, EachCallGetsItsOwnWarningsAlsoFromItsWorkers) {
  const Model model = mean_color();
  const Warnings others;
  const auto warnings_of = [&](const std::string& name) {
    std::vector<std::string> own;
    const auto keep = [&](std::string_view message) { own.emplace_back(message); };
    levels_of(model.predict(std::vector<Input>(20, {two_frames(), name}), {.on_warning = keep}));
    return own;
  };
  auto first = std::async(std::launch::async, warnings_of, "first");
  EXPECT_THAT(warnings_of("second"), testing::AllOf(testing::SizeIs(20), testing::Each(HasSubstr("second"))));
  EXPECT_THAT(first.get(), testing::AllOf(testing::SizeIs(20), testing::Each(HasSubstr("first"))));
  EXPECT_THAT(others.messages(), ElementsAre());
}

TEST(Model, AnOpenModelKeepsItsWeightsUnderOtherOptions) {
  const Scratch folder;
  const std::string file = folder.write("m.onnx", mean_color_model("1, 3, 32, 32").serialize());
  const Model model = Model::open(file, {.backend = "no such"});
  folder.write("m.onnx", "overwritten");
  EXPECT_THAT(model.names(), ElementsAre("red", "green", "blue"));  // Which compiles nothing.
  EXPECT_THAT([&] { model.predict_one(plain(1)); }, fails_with(ErrorKind::argument, "is not a back end"));

  const Model renamed = model.with({.names = {"a", "b", "c"}});
  EXPECT_THAT(renamed.names(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(level_of(renamed.predict_one(plain(7))), 7);
  EXPECT_EQ(levels_of(renamed.predict(ramp(20), {.performance = Performance::throughput})), counting(20));
}

TEST(Model, RefusesBadOptionsAndForeignModels) {
  const Model model = mean_color();
  EXPECT_THAT([&] { model.predict(plain(1), {.conf = NAN}); }, fails_with(ErrorKind::argument, "conf"));
  EXPECT_THAT([&] { model.predict(plain(1), {.max_det = 0}); }, fails_with(ErrorKind::argument, "max_det is 0"));
  EXPECT_THAT([] { load(mean_color_model("1, 3, 32, 32"), {.quantize = 4}); },
              fails_with(ErrorKind::argument, "quantize"));
  EXPECT_THAT([] { load(mean_color_model("1, 3, 32")); }, fails_with(ErrorKind::model, "[1, 3, 32]"));
  EXPECT_THAT([] { Model::load(Bytes{'h', 'i'}); }, fails_with(ErrorKind::model, "the model in memory: "));
}

TEST(Model, AnArrayEqualsTheSamePictureInAnyChannelOrder) {
  const Model model = mean_color();
  const Image rgba = Random(3).image({50, 40}, PixelFormat::rgba);
  const Image bgr = Image::from_array(rgba.row(0) + 2, rgba.size(), PixelFormat::bgr, {rgba.row_stride(), 4, -1});
  EXPECT_EQ(model.predict_one(rgba).probabilities, model.predict_one(bgr).probabilities);
}

}  // namespace
}  // namespace tercel::test
