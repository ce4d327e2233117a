#include "pipeline/forward.h"

#include <algorithm>

#include "backends/gpu_request.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "pipeline/batch.h"
#include "preprocess/preprocess.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// The three steps of a pass, with its tensors in the host's memory.
class HostPass {
 public:
  HostPass(Request& request, const Job& job, const Shape& shape)
      : request_(request), job_(job), input_(request.input(0, shape)) {}

  void put(int slot, const Result& result) {
    if (job_.planes.count() == 0) return preprocess(result.image, job_.recipe, result.geometry, input_[slot]);
    preprocess(job_.planes[static_cast<std::int64_t>(result.input)], job_.recipe, input_[slot]);
  }

  void run(int pictures) {
    fill_with_zeros(input_, pictures);
    outputs_ = request_.run();
  }

  void take(int slot, Result& result) const {
    const auto slots = static_cast<int>(input_.shape()[0]);
    if (job_.variant.embed.empty()) {
      job_.runner->finish(outputs_, slot, slots, job_.selection, result);
    } else {
      add_embedding(outputs_.front()[slot], result);
    }
    if (!job_.variant.visualize) return;
    const std::vector<Layer>& layers = job_.runner->info().layers;
    const std::vector<Tensor> items = item_of(outputs_, slot, slots);
    add_feature_maps(std::span(items).last(layers.size()), layers, result);
  }

 private:
  Request& request_;
  const Job& job_;
  Tensor input_;
  std::vector<Tensor> outputs_;
};

/// The same on a GPU, so that only pixels go up and only results come down.
class GpuPass {
 public:
  GpuPass(GpuRequest& request, cuda::Stages& stages, const Job& job, const Shape& shape)
      : request_(request), stages_(stages), job_(job), input_(request.device_input(shape)) {}

  void put(int slot, const Result& result) {
    stages_.preprocess(result.image, job_.recipe, result.geometry, input_[slot]);
  }

  void run(int pictures) {
    for (int slot = pictures; slot < input_.shape()[0]; ++slot) stages_.fill_with_zeros(input_[slot]);
    outputs_ = request_.run_on_device();
  }

  void take(int slot, Result& result) const {
    stages_.postprocess(item_of(outputs_, slot, input_.shape()[0]), job_.runner->info().head, job_.selection, result);
  }

 private:
  GpuRequest& request_;
  cuda::Stages& stages_;
  const Job& job_;
  Tensor input_;
  std::vector<Tensor> outputs_;
};

void run_pass(auto pass, std::span<Result* const> batch, const Job& job) {
  const auto count = static_cast<int>(batch.size());
  Stopwatch watch;
  for (int i = 0; i < count; ++i) pass.put(i, *batch[i]);
  const double preprocess_time = watch.lap();

  for (Result* result : batch) {
    if (!job.keep_image) result->image = {};
  }
  pass.run(count);
  const double inference_time = watch.lap();

  for (int i = 0; i < count; ++i) {
    pass.take(i, *batch[i]);
    batch[i]->speed = {batch[i]->speed.decode, preprocess_time / count, inference_time / count, watch.lap()};
  }
}

void run_batch(std::span<Result* const> batch, const Job& job) {
  const int slots = job.runner->info().fixed_batch.value_or(static_cast<int>(batch.size()));
  const Shape shape = checked_input_shape(job.recipe, slots, batch[0]->geometry.size());
  const std::shared_ptr<Request> request = job.runner->executable().acquire(shape);
  const bool has_kernels = job.variant.embed.empty() && !job.variant.visualize && job.planes.count() == 0;
  auto* on_gpu = has_kernels ? dynamic_cast<GpuRequest*>(request.get()) : nullptr;
  if (const auto stages = on_gpu != nullptr ? job.runner->stages_on(on_gpu->device()) : nullptr)
    return run_pass(GpuPass(*on_gpu, *stages, job, shape), batch, job);
  run_pass(HostPass(*request, job, shape), batch, job);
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

void run_in_batches(std::span<Result* const> pictures, const Job& job, std::size_t most) {
  if (const std::optional<int> fixed = job.runner->info().fixed_batch) most = *fixed;
  while (!pictures.empty() && !job.stop.stop_requested()) {
    const auto next = pictures.first(std::min(most, pictures.size()));
    const auto differs = [&](const Result* other) { return other->geometry.size() != next[0]->geometry.size(); };
    const std::span batch(next.begin(), std::ranges::find_if(next, differs));
    pictures = pictures.subspan(batch.size());
    try {
      run_batch(batch, job);
    } catch (const std::exception&) {
      for (Result* result : batch) *result = failed(*result, ErrorKind::model);
    }
  }
}

}  // namespace tercel
