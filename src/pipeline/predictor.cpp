#include "pipeline/predictor.h"

#include <algorithm>

#include "backends/registry.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "pipeline/batch.h"
#include "pipeline/describe.h"
#include "preprocess/preprocess.h"
#include "tasks/postprocess.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

CompileOptions compile_options(const LoadOptions& options) {
  if (options.quantize != 32 && options.quantize != 16) {
    fail(ErrorKind::argument, "quantize is {}, and must be 32 or 16", options.quantize);
  }
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(ErrorKind::argument, "threads is {}, and must be from 0 to {}", options.threads, limits::kThreads);
  }
  return {.device = parse_device(options.device),
          .allow_half = options.quantize == 16,
          .threads = options.threads > 0 ? options.threads : available_cores(),
          .throughput = options.performance == Performance::throughput};
}

Result decoded(Frame frame, const Recipe& recipe) {
  Result result{.path = std::move(frame.path), .input = frame.input, .frame = frame.position};
  try {
    const Stopwatch watch;
    result.image = frame.decode();
    check_channels(result.image, recipe);
    result.speed.decode = frame.read_time + watch.elapsed();
  } catch (const std::exception&) {
    result.image = {};
    result.error = current_error(result.path, ErrorKind::input);
  }
  return result;
}

}  // namespace

Predictor::Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name) {
  const CompileOptions compile = compile_options(options);
  const Metadata metadata = completed(file.metadata, options);
  const Backend& backend = choose_backend(options.backend, file.runs_as(), compile).load();
  plain_ = std::make_shared<Executable>(file, backend, compile);
  if (!file.layers.empty()) variants_.emplace(file, backend, compile);
  runtime_ = fmt::format("{} on {}", backend.version(), to_string(plain_->program().placement()));

  info_ = describe(*plain_, metadata);
  info_.layers = file.layers;

  if (compile.allow_half && plain_->program().placement().precision == ElementType::float32)
    warn("quantize=16 has no effect: it runs with {}", runtime_);
  if (options.nms == false && (needs_nms(info_.head.layout) || metadata.holds_nms)) {
    warn("nms=False has no effect: {} holds only the head that needs NMS{}", name,
         file.is_imported() ? "" : ". Export it with nms=False");
  }
  if (!metadata.task)
    warn("{} does not state its task, and its outputs suggest {}; task= can say otherwise", name,
         to_string(info_.head.task));
  if (metadata.names.empty())
    warn("{} has no class names, so they are class0, class1 and so on; data= can give them", name);
}

Job Predictor::plan(const PredictOptions& options) const {
  constexpr std::size_t kMostRemembered = 100;
  Job job = plan_job(info_, options);
  for (const std::string& sentence : job.unmet) {
    std::unique_lock lock(warned_mutex_);
    const bool is_new = warned_.size() < kMostRemembered && warned_.insert(sentence).second;
    lock.unlock();
    if (is_new) warn("{}", sentence);
  }
  job.executable = variants_ && job.variant != Variant() ? variants_->get(job.variant) : plain_;
  return job;
}

std::vector<Result> Predictor::predict(std::vector<Frame> frames, const Job& job) const {
  std::vector<Result> results(frames.size());
  std::vector<Result*> pictures;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    results[i] = decoded(std::move(frames[i]), job.recipe);
    if (!results[i].error) pictures.push_back(&results[i]);
  }

  // A batch is one tensor, so only pictures of one size can share the smaller padding.
  Job fitted = job;
  const auto differ = [](const Result* a, const Result* b) { return a->image.size() != b->image.size(); };
  const bool sizes_differ = std::ranges::adjacent_find(pictures, differ) != pictures.end();
  if (sizes_differ && job.recipe.fit == Fit::rect) fitted.recipe.fit = Fit::letterbox;
  const std::size_t together =
      sizes_differ && job.recipe.fit == Fit::shorter_side ? 1 : info_.fixed_batch.value_or(pictures.size());

  for (std::span<Result* const> rest = pictures; !rest.empty() && !job.stop.stop_requested();) {
    const auto batch = rest.first(std::min(together, rest.size()));
    rest = rest.subspan(batch.size());
    try {
      run_batch(batch, fitted);
    } catch (const std::exception&) {
      for (Result* result : batch) {
        *result = {result->path, result->input, result->frame, current_error(result->path, ErrorKind::model)};
      }
    }
  }
  return results;
}

void Predictor::run_batch(std::span<Result* const> batch, const Job& job) const {
  const auto count = static_cast<int>(batch.size());
  const int slots = info_.fixed_batch.value_or(count);
  const RequestPool::Lease request = job.executable->acquire();

  Stopwatch watch;
  for (Result* result : batch) {
    result->geometry =
        plan_input(job.recipe, result->image.size()).with_index(static_cast<std::int64_t>(result->input));
  }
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
    const std::vector<Tensor> items = item_of(outputs, i, slots);
    if (job.variant.embed.empty()) {
      postprocess(items, info_.head, job.selection, *batch[i]);
    } else {
      add_embedding(items.front(), *batch[i]);
    }
    if (job.variant.visualize) add_feature_maps(std::span(items).last(info_.layers.size()), info_.layers, *batch[i]);
    batch[i]->speed = {batch[i]->speed.decode, preprocess_time / count, inference_time / count, watch.lap()};
  }
}

}  // namespace tercel
