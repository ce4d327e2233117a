// The rule that picks a back end and shares out the threads, and the cache, on the real back ends.

#include "pipeline/executable.h"

#include <future>

#include "base/text.h"
#include "pipeline/settings.h"
#include "support/onnx_writer.h"
#include "support/testing.h"
#include "tercel/model.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

Shape shape(std::int64_t side) { return {1, 3, side, side}; }

ModelFile held(const OnnxModel& model) { return open_model(as_bytes(model.serialize())).held(); }

void expect_right_answer(const Executable& executable, std::int64_t side) {
  const std::shared_ptr<Request> request = executable.acquire(shape(side));
  std::ranges::fill(request->input(0, shape(side)).elements<float>(), static_cast<float>(side));
  EXPECT_NEAR(request->run().at(0).elements<const float>()[2], side, 1e-3);
}

std::vector<std::string_view> backends_for(const LoadOptions& options, const ModelFile& file = {.format = "ONNX"}) {
  std::vector<std::string_view> names;
  for (const BackendEntry* backend : run_settings(options, file, false).compile.backends)
    names.push_back(backend->module.file);
  return names;
}

std::ptrdiff_t entries_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

TEST(Executable, ThreadsShareOneProgramForEveryShape) {
  for (const auto& [name, cached] : {std::pair("onnxruntime", 0), std::pair("openvino", 1)}) {
    const Scratch scratch;
    const Executable executable(
        held(mean_color_model("1, 3, H, W")),
        {{.device = "cpu", .threads = 2, .streams = 2}, {&named_backend(name)}, Cache(scratch.path())});
    std::vector<std::future<void>> threads(3);
    for (std::future<void>& thread : threads) {
      thread = std::async(std::launch::async, [&] {
        executable.warm_up(std::array{shape(8), shape(5)});
        for (int run = 0; run < 60; ++run) expect_right_answer(executable, 4 + run % 10);
      });
    }
    for (std::future<void>& thread : threads) thread.get();
    EXPECT_EQ(executable.backend().module.file, name);
    EXPECT_EQ(entries_in(scratch.path()), cached);
  }
}

TEST(Executable, AMissingOperatorHandsTheModelToTheNextBackEnd) {
  // ONNX Runtime has no kernel for Erf in doubles.
  const ModelFile file = held({R"(input images: float32[1, 3, 8, 8]
                                  wide = Cast(images, to=11)
                                  bent = Erf(wide)
                                  output0 = Cast(bent, to=1)
                                  output output0: float32[1, 3, 8, 8])"});
  EXPECT_THAT(Executable(file, run_settings({}, file, false).compile).runtime(), StartsWith("OpenVINO"));
  EXPECT_THAT([&] { Executable(file, run_settings({.backend = "onnxruntime"}, file, false).compile); },
              fails_with(ErrorKind::model, "Erf"));
}

TEST(RunSettings, TheBackEndFollowsAFixedRule) {
  EXPECT_THAT(backends_for({.backend = "auto"}), ElementsAre("onnxruntime", "openvino"));
  EXPECT_THAT(backends_for({.backend = "openvino"}), ElementsAre("openvino"));
  EXPECT_THAT(backends_for({.device = "intel:cpu"}), ElementsAre("openvino"));
  EXPECT_THAT(backends_for({.quantize = 16}), ElementsAre("openvino", "onnxruntime"));
}

TEST(RunSettings, ThroughputIsAPictureForEachCoreWhetherOrNotTheBackEndIsNamed) {
  for (const char* backend : {"auto", "onnxruntime", "openvino"}) {
    const auto streams = [&](Performance performance) {
      const LoadOptions options{.backend = backend, .threads = 12, .performance = performance};
      return run_settings(options, {.format = "ONNX"}, false).compile.options.streams;
    };
    EXPECT_EQ(streams(Performance::throughput), 12);
    EXPECT_EQ(streams(Performance::latency), 1);
  }
}

TEST(RunSettings, AModelThatRoundsItsActivationsKeepsOneOrderOfSums) {
  const ModelFile file{.format = "ONNX", .rounds_activations = true};
  const CompileOptions options = run_settings({.performance = Performance::throughput}, file, false).compile.options;
  EXPECT_TRUE(options.keep_layout);
  EXPECT_EQ(options.streams, 1);
  EXPECT_THAT(backends_for({}, file), ElementsAre("onnxruntime"));
}

TEST(Model, NothingIsCompiledOrKeptWhileItRuns) {
  const Scratch scratch;
  const std::string file = scratch.write("model.onnx", mean_color_model("1, 3, H, W").serialize());
  const Model model = Model::load(file, {.backend = "openvino", .cache_folder = scratch.path("cache")});
  model.warmup({{40, 30}, {30, 40}});
  for (int call = 0; call < 50; ++call) model.predict_one(Random(0).image({40, 30}, PixelFormat::bgr));
  EXPECT_EQ(entries_in(scratch.path("cache/compiled")), 1);
}

}  // namespace
}  // namespace tercel::test
