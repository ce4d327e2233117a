#include "pipeline/forward.h"

#include <algorithm>

#include "base/error.h"
#include "base/stopwatch.h"
#include "pipeline/batch.h"
#include "preprocess/preprocess.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

void run_batch(std::span<Result* const> batch, const Job& job) {
  const ModelInfo& info = job.runner->info();
  const auto count = static_cast<int>(batch.size());
  const int slots = info.fixed_batch.value_or(count);
  const std::shared_ptr<Request> request =
      job.runner->executable().acquire(job.recipe.input_shape(slots, batch[0]->geometry.size()));

  Stopwatch watch;
  const Tensor input = input_of(*request, job.recipe, slots, batch[0]->geometry.size());
  for (int i = 0; i < count; ++i) preprocess(batch[i]->image, job.recipe, batch[i]->geometry, input[i]);
  fill_with_zeros(input, count);
  const double preprocess_time = watch.lap();

  for (Result* result : batch) {
    if (!job.keep_image) result->image = {};
  }
  const std::vector<Tensor> outputs = request->run();
  const double inference_time = watch.lap();

  for (int i = 0; i < count; ++i) {
    if (job.variant.embed.empty()) {
      job.runner->finish(outputs, i, slots, job.selection, *batch[i]);
    } else {
      add_embedding(outputs.front()[i], *batch[i]);
    }
    if (job.variant.visualize) {
      const std::vector<Tensor> items = item_of(outputs, i, slots);
      add_feature_maps(std::span(items).last(info.layers.size()), info.layers, *batch[i]);
    }
    batch[i]->speed = {batch[i]->speed.decode, preprocess_time / count, inference_time / count, watch.lap()};
  }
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
