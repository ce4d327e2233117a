// Times the work before and after a network for one 1080p frame, on the first GPU and on the CPU, in turn.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <random>

#include "base/stopwatch.h"
#include "cuda/processor.h"
#include "preprocess/preprocess.h"
#include "tasks/postprocess.h"

namespace tercel {
namespace {

constexpr std::int64_t kAnchors = 8400;
constexpr int kClasses = 80;
constexpr int kObjects = 20;
constexpr int kAnchorsEach = 10;

/// As YOLO11's on a busy street.
Tensor head_output() {
  Tensor head(ElementType::float32, {4 + kClasses, kAnchors});
  std::ranges::fill(head.elements<float>(), 0.001F);
  for (int i = 0; i < kObjects * kAnchorsEach; ++i) {
    const int object = i / kAnchorsEach;
    const auto set = [&](int row, double value) {
      head[row].elements<float>()[i * kAnchors / (kObjects * kAnchorsEach)] = static_cast<float>(value);
    };
    set(0, 30 * (object + 1) + i % kAnchorsEach / 4.0);
    set(1, 320);
    set(2, 28);
    set(3, 90);
    set(4 + object % 3, 0.9 - i % kAnchorsEach / 20.0);
  }
  return head;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void measure(const gpu::Device& device) {
  constexpr int kRounds = 500;
  Image frame({1920, 1080}, PixelFormat::bgr);
  std::generate_n(frame.mutable_row(0), frame.row_stride() * frame.height(), std::minstd_rand(std::random_device()()));
  const Recipe recipe;
  const HeadLayout layout{Task::detect, Layout::raw, kClasses};
  const ImageInfo geometry = plan_input(recipe, frame.size());
  const Tensor input = Tensor(recipe.type, recipe.input_shape(1, geometry.size()))[0];
  const Tensor output = head_output();

  cuda::Processor stages(device);
  const gpu::Stream stream(device);
  gpu::Buffer input_memory(device, gpu::Place::device);
  gpu::Mirror output_memory(device);
  const Tensor device_input = input_memory.tensor(input.type(), input.shape());
  const Tensor device_output = output_memory.device.tensor(output.type(), output.shape());
  const std::size_t bytes = output.byte_size();
  stream.upload(device_output.data(), std::memcpy(output_memory.host.reserve(bytes), output.data(), bytes), bytes);
  stream.wait();

  std::array<std::vector<double>, 4> times;
  for (int round = 0; round < kRounds; ++round) {
    Result on_gpu{.geometry = geometry};
    Result on_cpu{.geometry = geometry};
    Stopwatch watch;
    stages.preprocess(frame, recipe, geometry, device_input);
    times[0].push_back(watch.lap());
    stages.postprocess({&device_output, 1}, layout, {}, on_gpu);
    times[1].push_back(watch.lap());
    preprocess(frame, recipe, geometry, input);
    times[2].push_back(watch.lap());
    postprocess({&output, 1}, layout, {}, on_cpu);
    times[3].push_back(watch.lap());
  }
  const auto row = [&](std::string_view name, std::size_t first) {
    const double before = median(times.at(first));
    const double after = median(times.at(first + 1));
    fmt::print("| {} | {:.3f} | {:.3f} | {:.3f} |\n", name, before, after, before + after);
  };
  fmt::print("| Milliseconds for a 1080p frame | Before | After | Both |\n|---|---|---|---|\n");
  row(device.name(), 0);
  row("The CPU, without its copies to and from a GPU", 2);
}

}  // namespace
}  // namespace tercel

int main() {
  try {
    if (!tercel::cuda::has_kernels())
      throw tercel::Error(tercel::ErrorKind::unavailable, "Tercel was built without nvcc");
    tercel::measure(tercel::gpu::Device::at(0));
  } catch (const tercel::Error& error) {
    const bool is_absent = error.kind() == tercel::ErrorKind::unavailable;
    std::printf("The benchmark %s: %s\n", is_absent ? "is skipped" : "failed", error.what());
    return is_absent ? 0 : 1;
  }
}
