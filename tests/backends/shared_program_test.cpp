// The rule that picks a back end and shares out the threads, and the cache, on the real back ends.

#include "backends/shared_program.h"

#include <future>

#include "backends/choice.h"
#include "backends/tercel/own_backend.h"
#include "base/text.h"
#include "support/onnx_writer.h"
#include "support/testing.h"
#include "tercel/model.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

Shape shape(std::int64_t side) { return {1, 3, side, side}; }

ModelFile held(const OnnxModel& model) { return open_model(as_bytes(model.serialize())).held(); }

void expect_right_answer(const SharedProgram& program, std::int64_t side) {
  const std::shared_ptr<Request> request = program.acquire(shape(side));
  std::ranges::fill(request->input(0, shape(side)).elements<float>(), static_cast<float>(side));
  EXPECT_NEAR(request->run().at(0).elements<const float>()[2], side, 1e-3);
}

std::vector<std::string_view> backends_for(const LoadOptions& options, const ModelFile& file = {.format = "ONNX"}) {
  std::vector<std::string_view> names;
  for (const BackendEntry* backend : choose_backends(options, file).backends) names.push_back(backend->module.file);
  return names;
}

std::ptrdiff_t entries_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

TEST(SharedProgram, ThreadsShareOneProgramForEveryShape) {
  for (const auto& [name, cached] : {std::pair("onnxruntime", 0), std::pair("openvino", 1)}) {
    const Scratch scratch;
    const SharedProgram program(held(mean_color_model("1, 3, H, W")),
                                {{.device = {DeviceName::Kind::cpu}, .threads = 2, .concurrency = 2},
                                 {&named_backend(name)},
                                 Cache(scratch.path())});
    std::vector<std::future<void>> threads(3);
    for (std::future<void>& thread : threads) {
      thread = std::async(std::launch::async, [&] {
        program.warm_up(std::array{shape(8), shape(5)});
        for (int run = 0; run < 60; ++run) expect_right_answer(program, 4 + run % 10);
      });
    }
    for (std::future<void>& thread : threads) thread.get();
    EXPECT_EQ(program.backend().module.file, name);
    EXPECT_EQ(entries_in(scratch.path()), cached);
  }
}

TEST(SharedProgram, AMissingOperatorHandsTheModelToTheNextBackEnd) {
  // Our own back end lacks Cosh, and ONNX Runtime has no kernel for Erf in doubles.
  const ModelFile file = held({R"(input images: float32[1, 3, 8, 8]
                                  wide = Cast(images, to=11)
                                  bent = Erf(wide)
                                  narrow = Cast(bent, to=1)
                                  output0 = Cosh(narrow)
                                  output output0: float32[1, 3, 8, 8])"});
  EXPECT_THAT(SharedProgram(file, choose_backends({}, file)).runtime(), StartsWith("OpenVINO"));
  EXPECT_THAT([&] { SharedProgram(file, choose_backends({.backend = "onnxruntime"}, file)); },
              fails_with(ErrorKind::model, "Erf"));
  EXPECT_THAT([&] { SharedProgram(file, choose_backends({.backend = "tercel"}, file)); },
              fails_with(ErrorKind::model, "lacks the operator Cosh"));
}

TEST(Choice, TheBackEndFollowsAFixedRule) {
  EXPECT_THAT(backends_for({.backend = "auto"}), ElementsAre("tercel", "onnxruntime", "openvino"));
  EXPECT_THAT(backends_for({.backend = "openvino"}), ElementsAre("openvino"));
  EXPECT_THAT(backends_for({.device = "intel:cpu"}), ElementsAre("openvino"));
  EXPECT_THAT(backends_for({.quantize = 16}), ElementsAre(cpu_has_tiles() ? "openvino" : "tercel",
                                                          cpu_has_tiles() ? "tercel" : "openvino", "onnxruntime"));
}

TEST(Choice, ThroughputIsAPictureForEachCoreWhetherOrNotTheBackEndIsNamed) {
  for (const char* backend : {"auto", "tercel", "onnxruntime", "openvino"}) {
    const auto concurrency = [&](Performance performance) {
      const LoadOptions options{.backend = backend, .threads = 12, .performance = performance};
      return choose_backends(options, {.format = "ONNX"}).options.concurrency;
    };
    EXPECT_EQ(concurrency(Performance::throughput), 12);
    EXPECT_EQ(concurrency(Performance::latency), 1);
  }
}

TEST(Choice, AModelThatRoundsItsActivationsKeepsOneOrderOfSums) {
  const ModelFile file{.format = "ONNX", .rounds_activations = true};
  const CompileOptions options = choose_backends({.performance = Performance::throughput}, file).options;
  EXPECT_TRUE(options.keep_layout);
  EXPECT_EQ(options.concurrency, 1);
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
