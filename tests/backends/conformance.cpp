// The contract of backend.h, which every back end is held to in both performance modes.
//
// Usage: tercel_conformance BACKEND MODEL TWIN TOLERANCE. TWIN is the same model as ONNX, and TOLERANCE is relative to
// each of its values, or to 1 for smaller ones.

#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <random>

#include "backends/compile.h"
#include "fetch/url.h"
#include "load/held_file.h"

namespace tercel::test {
namespace {

std::vector<std::string> arguments;

/// All that it was compiled from is gone when this returns.
std::unique_ptr<Program> compile(const std::string& backend, const std::string& location, int concurrency) {
  const bool is_served = is_url(location);
  const ModelFile file = is_served ? HeldFile(location, {}, false).as({}) : open_model(location);
  const BackendEntry& entry = named_backend(backend);
  const CompileOptions options{
      .device = DeviceName::parse(entry.runs_on({}) ? "" : "0"), .threads = 2, .concurrency = concurrency};
  return tercel::compile(file, entry, options, std::nullopt);
}

/// Gives the request a picture of random levels, in whichever form it takes, and copies the first output.
std::vector<float> run(const Program& program, Request& request, unsigned seed) {
  const Port& port = program.signature().inputs.at(0);
  const Tensor input = request.input(0, port.shape);
  const bool has_channels_last = port.shape.back() == 3;
  const std::size_t pixels = input.count() / 3;
  std::mt19937 random(seed);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const auto brightest = 64 + random() % 192;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const std::size_t at = has_channels_last ? 3 * pixel + channel : channel * pixels + pixel;
      const auto level = static_cast<std::uint8_t>(random() % brightest);
      if (port.type == ElementType::uint8) input.elements<std::uint8_t>()[at] = level;
      if (port.type == ElementType::float32) input.elements<float>()[at] = static_cast<float>(level) / 255;
    }
  }
  const Tensor output = request.run().at(0).to_float32();
  EXPECT_EQ(output.shape().at(0), 1);
  return {output.elements<float>().begin(), output.elements<float>().end()};
}

class Conformance : public testing::TestWithParam<int> {
 protected:
  void expect_as_twin(Request& request, unsigned seed) const {
    const std::vector<float> ours = run(*program, request, seed);
    const std::vector<float> expected = run(*twin, *twin->create_request(), seed);
    ASSERT_EQ(ours.size(), expected.size());
    const float tolerance = std::stof(arguments[3]);
    for (std::size_t i = 0; i < ours.size(); ++i)
      ASSERT_NEAR(ours[i], expected[i], tolerance * std::max(std::abs(expected[i]), 1.0F)) << "at " << i;
  }

  std::unique_ptr<Program> program = compile(arguments[0], arguments[1], GetParam());
  std::unique_ptr<Program> twin = compile("onnxruntime", arguments[2], 1);
};

TEST_P(Conformance, DescribesItselfAndTheModel) {
  const Backend& backend = named_backend(arguments[0]).load();
  EXPECT_NE(backend.version(), "");
  EXPECT_THAT(backend.devices(), testing::Not(testing::IsEmpty()));
  EXPECT_NE(program->placement().device, "");
  EXPECT_GE(program->concurrency(), 1);
  EXPECT_TRUE(GetParam() > 1 || program->concurrency() == 1);
  ASSERT_EQ(program->signature().inputs.size(), 1);
  EXPECT_THAT(program->signature().inputs[0].shape,
              testing::UnorderedElementsAreArray(twin->signature().inputs[0].shape));
}

TEST_P(Conformance, ARequestAnswersOnePictureAfterAnother) {
  const auto request = program->create_request();
  for (const unsigned seed : {1, 2, 1}) expect_as_twin(*request, seed);
}

TEST_P(Conformance, ARequestMovesBetweenThreads) {
  const auto request = program->create_request();
  for (const unsigned seed : {3, 4}) std::async(std::launch::async, [&] { expect_as_twin(*request, seed); }).get();
}

TEST_P(Conformance, RequestsRunSideBySide) {
  const auto work = [&](unsigned first) {
    const auto request = program->create_request();
    for (const unsigned seed : {first, first + 1}) expect_as_twin(*request, seed);
  };
  std::vector<std::future<void>> threads;
  threads.reserve(program->concurrency());
  for (int stream = 0; stream < program->concurrency(); ++stream)
    threads.push_back(std::async(std::launch::async, work, 10 * stream));
  for (std::future<void>& thread : threads) thread.get();
}

INSTANTIATE_TEST_SUITE_P(Streams, Conformance, testing::Values(1, 2));

}  // namespace
}  // namespace tercel::test

int main(int count, char** words) {
  testing::InitGoogleMock(&count, words);
  tercel::test::arguments.assign(words + 1, words + count);
  return tercel::test::arguments.size() == 4 ? RUN_ALL_TESTS() : 2;
}
