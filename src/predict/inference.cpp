#include "predict/inference.h"

#include <algorithm>

#include "backends/gpu_request.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/stopwatch.h"
#include "preprocess/preprocess.h"
#include "spec/batch.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// Fills, runs and reads a request whose tensors are in the host's memory.
class OnHost {
 public:
  OnHost(Request& request, const Step& step, const Shape& shape)
      : request_(request), step_(step), input_(request.input(0, shape)) {}

  void put(int slot, const Result& result) {
    if (step_.planes.count() == 0) return preprocess(result.image, step_.recipe, result.geometry, input_[slot]);
    preprocess(step_.planes[static_cast<std::int64_t>(result.input)], step_.recipe, input_[slot]);
  }

  void run(int pictures) {
    fill_with_zeros(input_, pictures);
    outputs_ = request_.run();
  }

  void take(int slot, Result& result) const {
    const auto slots = static_cast<int>(input_.shape()[0]);
    if (step_.variant.embed.empty()) {
      step_.network->postprocess(outputs_, slot, slots, step_.selection, result);
    } else {
      add_embedding(outputs_.front()[slot], result);
    }
    if (!step_.variant.visualize) return;
    const std::vector<Layer>& layers = step_.info().layers;
    const std::vector<Tensor> items = item_of(outputs_, slot, slots);
    add_feature_maps(std::span(items).last(layers.size()), layers, result);
  }

 private:
  Request& request_;
  const Step& step_;
  Tensor input_;
  std::vector<Tensor> outputs_;
};

/// The same on a GPU, so that only pixels go up and only results come down.
class OnGpu {
 public:
  OnGpu(GpuRequest& request, cuda::Processor& processor, const Step& step, const Shape& shape)
      : request_(request), processor_(processor), step_(step), input_(request.device_input(shape)) {}

  void put(int slot, const Result& result) {
    processor_.preprocess(result.image, step_.recipe, result.geometry, input_[slot]);
  }

  void run(int pictures) {
    for (int slot = pictures; slot < input_.shape()[0]; ++slot) processor_.fill_with_zeros(input_[slot]);
    outputs_ = request_.run_on_device();
  }

  void take(int slot, Result& result) const {
    processor_.postprocess(item_of(outputs_, slot, input_.shape()[0]), step_.info().head, step_.selection, result);
  }

 private:
  GpuRequest& request_;
  cuda::Processor& processor_;
  const Step& step_;
  Tensor input_;
  std::vector<Tensor> outputs_;
};

void infer_with(auto tensors, std::span<Result* const> batch, const Step& step) {
  const auto count = static_cast<int>(batch.size());
  Stopwatch watch;
  for (int i = 0; i < count; ++i) tensors.put(i, *batch[i]);
  const double preprocess_time = watch.lap();

  for (Result* result : batch) {
    if (!step.keep_image) result->image = {};
  }
  tensors.run(count);
  const double inference_time = watch.lap();

  for (int i = 0; i < count; ++i) {
    tensors.take(i, *batch[i]);
    batch[i]->speed = {batch[i]->speed.decode, preprocess_time / count, inference_time / count, watch.lap()};
  }
}

void infer(std::span<Result* const> batch, const Step& step) {
  const Shape shape = step.network->input_shape(step.recipe, batch.size(), batch[0]->geometry.size());
  const std::shared_ptr<Request> request = step.network->program().acquire(shape, step.stop);
  const bool has_kernels = step.variant.embed.empty() && !step.variant.visualize && step.planes.count() == 0;
  auto* on_gpu = has_kernels ? dynamic_cast<GpuRequest*>(request.get()) : nullptr;
  if (const auto processor = on_gpu != nullptr ? step.network->processor_on(on_gpu->device()) : nullptr)
    return infer_with(OnGpu(*on_gpu, *processor, step, shape), batch, step);
  infer_with(OnHost(*request, step, shape), batch, step);
}

std::size_t mask_pixels(std::span<Result* const> results) {
  std::size_t pixels = 0;
  for (const Result* result : results) {
    for (const Detection& found : result->detections) pixels += found.mask ? found.mask->pixels().size() : 0;
  }
  return pixels;
}

}  // namespace

Result failed(const Result& result, ErrorKind kind) {
  return {result.path, result.input, result.frame, current_error(result.path, kind)};
}

Result decoded(Frame frame, const Recipe& recipe) {
  Result result{.path = std::move(frame.path), .input = frame.input, .frame = frame.position};
  try {
    const Stopwatch watch;
    result.image = frame.decode();
    check_channels(result.image, recipe);
    result.speed.decode = frame.read_time + watch.elapsed();
  } catch (const std::exception&) {
    return failed(result, ErrorKind::input);
  }
  return result;
}

bool plan_geometry(const Recipe& recipe, Result& result) {
  try {
    result.geometry = plan_input(recipe, result.image.size()).with_index(static_cast<std::int64_t>(result.input));
  } catch (const std::exception&) {
    result = failed(result, ErrorKind::input);
  }
  return !result.error;
}

void infer_in_batches(std::span<Result* const> pictures, const Step& step, std::size_t most) {
  if (const std::optional<int> fixed = step.info().fixed_batch) most = *fixed;
  std::size_t tiled_mask_pixels = 0;  // The tiles of a picture share its limit.
  while (!pictures.empty() && !step.stop.stop_requested()) {
    const auto next = pictures.first(std::min(most, pictures.size()));
    const auto differs = [&](const Result* other) { return other->geometry.size() != next[0]->geometry.size(); };
    const std::span batch(next.begin(), std::ranges::find_if(next, differs));
    pictures = pictures.subspan(batch.size());
    try {
      infer(batch, step);
    } catch (const std::exception&) {
      for (Result* result : batch) *result = failed(*result);
    }
    if (step.tiling) limits::kMaskPixels.check(tiled_mask_pixels += mask_pixels(batch), "the area of its masks");
  }
}

}  // namespace tercel
