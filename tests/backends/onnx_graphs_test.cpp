// What the two back ends that run any ONNX graph do beyond conformance.cpp, in both performance modes.

#include <numeric>

#include "backends/choice.h"
#include "backends/registry.h"
#include "backends/tercel/own_backend.h"
#include "base/text.h"
#include "support/onnx_writer.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using enum ElementType;
using testing::Each;
using testing::ElementsAre;

OnnxModel doubling(const std::string& sizes) {
  return {"input x: float32[" + sizes + "]  y = Add(x, x)  output y: float32[" + sizes + "]"};
}

std::vector<float> floats_of(const Tensor& tensor) {
  const Tensor converted = tensor.to_float32();
  return {converted.elements<float>().begin(), converted.elements<float>().end()};
}

class AnyGraph : public testing::TestWithParam<std::tuple<BackendEntry, bool>> {
 protected:
  static const Backend& backend() { return std::get<BackendEntry>(GetParam()).load(); }
  static CompileOptions options() {
    return {.device = DeviceName::parse("cpu"), .threads = 2, .concurrency = std::get<bool>(GetParam()) ? 2 : 1};
  }

  static std::unique_ptr<Program> compile(const OnnxModel& model) {
    std::string bytes = model.serialize();
    std::unique_ptr<Program> program = backend().compile({.bytes = as_bytes(bytes)}, options());
    std::ranges::fill(bytes, '\0');  // The program may not need them any more.
    return program;
  }
};

TEST_P(AnyGraph, NamesItselfAndItsDevices) {
  EXPECT_THAT(backend().version(), testing::ContainsRegex("[0-9]+\\.[0-9]+"));
  EXPECT_THAT(backend().devices(), testing::Contains(testing::EndsWith("cpu")));
}

TEST_P(AnyGraph, ReportsTheSignatureOfAFile) {
  const Scratch folder;
  const auto program = backend().compile({folder.write("модель.onnx", doubling("N, 3").serialize())}, options());
  ASSERT_EQ(program->signature().inputs.size(), 1);
  EXPECT_EQ(program->signature().inputs[0].name, "x");
  EXPECT_EQ(program->signature().inputs[0].type, float32);
  EXPECT_THAT(program->signature().inputs[0].shape, ElementsAre(kDynamic, 3));
  EXPECT_EQ(program->signature().outputs.at(0).name, "y");
  EXPECT_EQ(to_string(program->placement()), "CPU, fp32");
  EXPECT_TRUE(program->concurrency() >= 1 && program->concurrency() <= options().concurrency);
}

TEST_P(AnyGraph, OneRequestTakesShapesThatGrowAndShrink) {
  const auto program = compile(doubling("N, M"));
  const auto request = program->create_request();
  for (const Shape& shape : {Shape{1, 2}, Shape{30, 500}, Shape{2, 1}, Shape{30, 500}}) {
    const std::span<float> input = request->input(0, shape).elements<float>();
    std::iota(input.begin(), input.end(), static_cast<float>(shape[0]));
    const Tensor output = request->run().at(0);
    ASSERT_EQ(output.shape(), shape);
    for (std::size_t i = 0; i < output.count(); ++i) ASSERT_EQ(output.elements<float>()[i], 2 * (shape[0] + i));
  }
}

TEST_P(AnyGraph, KeepsTheOrderAndTypesOfSeveralInputsAndOutputs) {
  const auto program =
      compile({"input z: uint8[2]  input a: float16[1]  wide = Cast(z, to=7)  negated = Neg(a) "
               "output wide: int64[2]  output negated: float16[1]"});
  const auto request = program->create_request();
  std::ranges::copy(std::array<std::uint8_t, 2>{7, 255}, request->input(0, {2}).elements<std::uint8_t>().begin());
  request->input(1, {1}).elements<std::uint16_t>()[0] = to_float16(1.5F);
  const std::vector<Tensor> outputs = request->run();
  EXPECT_EQ(outputs.at(0).type(), int64);
  EXPECT_THAT(floats_of(outputs[0]), ElementsAre(7, 255));
  EXPECT_EQ(outputs.at(1).type(), float16);
  EXPECT_THAT(floats_of(outputs[1]), ElementsAre(-1.5));
}

TEST_P(AnyGraph, AnOutputMayBeEmpty) {
  const auto program = compile({"input x: float32[4]  y = NonZero(x)  output y: int64[1, N]"});
  const auto request = program->create_request();
  std::ranges::fill(request->input(0, {4}).elements<float>(), 0);
  EXPECT_THAT(request->run().at(0).shape(), ElementsAre(1, 0));
}

TEST_P(AnyGraph, ComputesInFp32UnlessAsked) {
  constexpr std::int64_t kSide = 64;
  constexpr float kValue = 1 + 0x1p-11F;  // Neither bf16 nor fp16 can hold it.
  const Shape square{kSide, kSide};
  const auto program = compile({"input x: float32[64, 64]  y = MatMul(x, x)  output y: float32[64, 64]"});
  const auto request = program->create_request();
  std::ranges::fill(request->input(0, square).elements<float>(), kValue);
  EXPECT_THAT(floats_of(request->run().at(0)), Each(testing::FloatNear(kSide * kValue * kValue, 1e-4F)));
}

TEST_P(AnyGraph, FailuresAreErrorsOfOneLine) {
  const auto one_line = testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("\n")));
  const OnnxModel unknown{"input x: float32[1]  y = NoSuchOperator(x)  output y: float32[1]"};
  EXPECT_THAT([&] { compile(unknown); }, fails_with(ErrorKind::model, "NoSuchOperator"));
  EXPECT_THAT([&] { compile(unknown); }, one_line);

  const auto program = compile({"input x: float32[N, M]  y = MatMul(x, x)  output y: float32[N, M]"});
  const auto request = program->create_request();
  std::ranges::fill(request->input(0, {2, 3}).elements<float>(), 1);
  EXPECT_THAT([&] { request->run(); }, one_line);
  std::ranges::fill(request->input(0, {2, 2}).elements<float>(), 1);
  EXPECT_THAT(floats_of(request->run().at(0)), Each(2));  // The request is still usable.
}

INSTANTIATE_TEST_SUITE_P(, AnyGraph,
                         testing::Combine(testing::Values(named_backend("onnxruntime"), named_backend("openvino")),
                                          testing::Bool()),
                         [](const auto& test) {
                           return std::string(std::get<BackendEntry>(test.param).module.file) +
                                  (std::get<bool>(test.param) ? "_throughput" : "_latency");
                         });

TEST(Registry, ChoosesByFormatDeviceAndPrecision) {
  const auto choice = [](std::string_view format, std::string_view device, bool half = false) {
    const LoadOptions options{.device = std::string(device), .quantize = half ? 16 : 32};
    return choose_backends(options, {format, "model"}).backends.front()->module.file;
  };
  EXPECT_EQ(choice("ONNX", ""), "tercel");
  EXPECT_EQ(choice("ONNX", "AUTO"), "openvino");
  EXPECT_EQ(choice("ONNX", "intel:GPU.1"), "openvino");
  EXPECT_EQ(choice("ONNX", "cpu", true), cpu_has_tiles() ? "openvino" : "tercel");
  EXPECT_EQ(choice("OpenVINO IR", "cpu"), "openvino");
  EXPECT_EQ(choice("LiteRT", ""), "openvino");
  EXPECT_EQ(choice("Edge TPU", "TPU"), "litert");
  EXPECT_EQ(choice("ncnn", "vulkan:1"), "ncnn");
  EXPECT_EQ(to_string(DeviceName::parse("1")), "cuda:1");
  EXPECT_EQ(to_string(DeviceName::parse("CUDA")), "cuda:0");
  EXPECT_THAT([] { DeviceName::parse("mps"); }, fails_with(ErrorKind::unavailable, "mps"));
  EXPECT_THAT([] { choose_backends({.backend = "opnvino"}, {"ONNX", "model"}); },
              fails_with(ErrorKind::argument, "Did you mean 'openvino'"));
  EXPECT_THAT([] { choose_backends({.backend = "onnxruntime"}, {"OpenVINO IR", "model"}); },
              fails_with(ErrorKind::argument, "does not read"));
}

}  // namespace
}  // namespace tercel::test
