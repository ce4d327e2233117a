// Measuring, specialising and caching, on the real back ends.

#include "pipeline/executable.h"

#include <future>

#include "base/text.h"
#include "pipeline/settings.h"
#include "support/onnx_writer.h"
#include "support/testing.h"
#include "tercel/model.h"

namespace tercel::test {
namespace {

class Adapting : public testing::Test {
 protected:
  Compiler compiler() const { return {file_, {.device = "cpu", .threads = 2}, Cache(scratch_.path())}; }
  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(scratch_.path()), {}); }

  static Shape shape(std::int64_t side) { return {1, 3, side, side}; }
  static const BackendEntry* backend(std::string_view name) { return &choose_backend(name, "ONNX", {}); }
  static Contest open_contest() { return {{backend("onnxruntime"), backend("openvino")}, {2, 1}}; }

  static void expect_right_answer(const Executable& executable, std::int64_t side) {
    const std::shared_ptr<Request> request = executable.acquire(shape(side));
    std::ranges::fill(request->input(0, shape(side)).elements<float>(), static_cast<float>(side));
    EXPECT_NEAR(request->run().at(0).elements<const float>()[2], side, 1e-3);
  }

 private:
  Scratch scratch_;
  std::string bytes_ = mean_color_model("1, 3, H, W").serialize();
  ModelFile file_ = open_model(as_bytes(bytes_)).held();
};

TEST_F(Adapting, AShortRunMeasuresNothingAndWarmingUpDoes) {
  const Executable executable(compiler(), open_contest(), true);
  for (int pass = 0; pass < 30; ++pass) expect_right_answer(executable, 8);
  EXPECT_EQ(executable.setup(), open_contest().first());
  EXPECT_EQ(entries(), 0);

  executable.warm_up(std::array{shape(8)});
  EXPECT_EQ(compiler().recall(open_contest().name()), executable.setup());
  const std::ptrdiff_t kept = entries();
  for (int pass = 0; pass < 30; ++pass) expect_right_answer(executable, 16);
  EXPECT_EQ(entries(), kept);
}

TEST_F(Adapting, TheWinnerIsRecalledAndRunsAnyShape) {
  const tercel::Setup winner{backend("openvino"), 1};
  compiler().remember(open_contest().name(), winner);
  const Executable executable(compiler(), open_contest(), true);
  EXPECT_EQ(executable.setup(), winner);
  for (int pass = 0; pass < 30; ++pass) expect_right_answer(executable, pass % 10 == 0 ? 9 + pass : 8);
  EXPECT_TRUE(compiler().is_cached(winner, shape(8)));
  EXPECT_FALSE(compiler().is_cached(winner, shape(9)));
  EXPECT_EQ(Executable(compiler(), open_contest(), false).setup(), open_contest().first());
}

TEST_F(Adapting, OnlyAFewShapesAreSpecialisedWhileThreadsShareIt) {
  const Executable executable(compiler(), {{backend("openvino")}, {2}}, true);
  std::vector<std::future<void>> threads(3);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int pass = 0; pass < 60; ++pass) expect_right_answer(executable, 4 + pass % 10);
    });
  }
  threads.clear();
  EXPECT_EQ(entries(), 1 + 3);
}

TEST(RunSettings, AModelThatRoundsItsActivationsKeepsOneOrderOfSums) {
  const RunSettings settings =
      run_settings({.performance = Performance::throughput}, {.format = "ONNX", .rounds_activations = true}, false);
  EXPECT_TRUE(settings.compile.keep_layout);
  EXPECT_FALSE(settings.contest.is_open());
}

TEST(RunSettings, AChoiceOfBackEndOrPrecisionLeavesNoContestOfThem) {
  const auto contest = [](const LoadOptions& options) {
    return run_settings(options, {.format = "ONNX"}, false).contest;
  };
  EXPECT_EQ(contest({.backend = "auto"}).backends.size(), 2);
  EXPECT_FALSE(contest({.backend = "onnxruntime"}).is_open());
  EXPECT_FALSE(contest({.quantize = 16}).is_open());
  EXPECT_THAT(contest({.threads = 4, .performance = Performance::throughput}).streams, testing::ElementsAre(4, 2));
}

TEST(Warmup, LeavesNothingToCompileForThosePictures) {
  const Scratch scratch;
  const std::string file = scratch.write("model.onnx", mean_color_model("1, 3, H, W").serialize());
  const Model model = Model::load(file, {.backend = "openvino", .cache_folder = scratch.path("cache")});
  const auto entries = [&] { return std::distance(fs::directory_iterator(scratch.path("cache/compiled")), {}); };
  const std::ptrdiff_t before = entries();
  model.warmup({{40, 30}, {30, 40}});
  EXPECT_EQ(entries(), before + 1);
  for (int call = 0; call < 20; ++call) model.predict_one(Random(0).image({40, 30}, PixelFormat::bgr));
  EXPECT_EQ(entries(), before + 1);
}

}  // namespace
}  // namespace tercel::test
