#include "pipeline/predictor.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "pipeline/batch.h"
#include "pipeline/describe.h"
#include "pipeline/settings.h"
#include "preprocess/preprocess.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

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

void run_batch(std::span<Result* const> batch, const Job& job) {
  const ModelInfo& info = job.runner->info();
  const auto count = static_cast<int>(batch.size());
  const int slots = info.fixed_batch.value_or(count);
  for (Result* result : batch) {
    result->geometry =
        plan_input(job.recipe, result->image.size()).with_index(static_cast<std::int64_t>(result->input));
  }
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

Predictor::Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name, bool may_cache) {
  const RunSettings settings = run_settings(options, file.runs_as(), may_cache);
  Metadata metadata = completed(file.metadata, options);
  const ModelFile held = file.held();
  latest_ = plain_ = std::make_shared<Runner>(held, metadata, settings, true);

  const Executable& executable = plain_->executable();
  if (settings.compile.allow_half && executable.placement().precision == ElementType::float32) {
    warn("quantize=16 has no effect: it runs with {}", executable.runtime());
  }
  if (options.nms == false && (needs_nms(info().head.layout) || metadata.holds_nms)) {
    warn("nms=False has no effect: {} holds only the head that needs NMS{}", name,
         file.is_graph_only() ? "" : ". Export it with nms=False");
  }
  if (!metadata.task)
    warn("{} does not state its task, and its outputs suggest {}; task= can say otherwise", name,
         to_string(info().head.task));
  if (metadata.names.empty())
    warn("{} has no class names, so they are class0, class1 and so on; data= can give them", name);

  may_suggest_rect_ = options.speedups && info().recipe.fit == Fit::letterbox;
  metadata.imgsz = info().recipe.size;
  variants_.emplace(held, std::move(metadata), settings);
}

std::string Predictor::runtime() const {
  const std::scoped_lock lock(mutex_);
  return latest_->executable().runtime();
}

Job Predictor::plan_freed(Job job, const PredictOptions& options) const {
  const FreeAxes wanted = axes_to_free(info(), options);
  Attempt<Variants::Shared> freed = variants_->get({.free = wanted});
  if (!freed.value)
    job.unmet.push_back(fmt::format("the export cannot be freed from its fixed sizes: {}", freed.reason));
  if (!freed.value && wanted.batch && wanted.size) freed = variants_->get({.free = {.size = true}});
  if (!freed.value) return job;

  PredictOptions square_unless_asked = options;  // As Ultralytics runs this file.
  square_unless_asked.rect = options.rect.value_or(false);
  job = plan_job((*freed.value)->info(), square_unless_asked);
  job.runner = *freed.value;
  return job;
}

Job Predictor::plan(const PredictOptions& options) const {
  constexpr std::size_t kMostRemembered = 100;
  Job job = plan_job(info(), options);
  job.runner = job.variant == Variant() ? plain_ : variants_->get(job.variant).value.value();
  if (axes_to_free(info(), options) != FreeAxes()) job = plan_freed(std::move(job), options);

  std::unique_lock lock(mutex_);
  latest_ = job.runner;
  std::vector<std::string> unsaid = job.unmet;
  std::erase_if(unsaid, [&](const std::string& sentence) {
    return warned_.size() >= kMostRemembered || !warned_.insert(sentence).second;
  });
  lock.unlock();
  for (const std::string& sentence : unsaid) warn("{}", sentence);
  return job;
}

void Predictor::suggest_rect(const ImageInfo& square, const Job& job) const {
  constexpr double kSavingWorthSaying = 0.1;
  if (job.rect_is_given || !may_suggest_rect_) return;
  Recipe recipe = job.recipe;
  recipe.fit = Fit::rect;
  const Size rect = plan_input(recipe, square.original_size()).size();
  const double saving = 1 - static_cast<double>(rect.width) * rect.height / square.size().width / square.size().height;
  if (saving < kSavingWorthSaying || !may_suggest_rect_.exchange(false) || !variants_->can_free({.size = true})) return;
  warn(
      "rect=True would run a picture of this shape at {}x{}, which is {:.0f}% less work, and give the results of the "
      ".pt",
      rect.height, rect.width, 100 * saving);
}

void Predictor::warm_up(std::span<const Size> pictures, const Job& job) {
  const int batch = job.runner->info().fixed_batch.value_or(static_cast<int>(job.batch));
  std::vector<Shape> shapes;
  for (const Size picture : pictures) {
    const Shape shape = job.recipe.input_shape(batch, plan_input(job.recipe, picture).size());
    Tensor::byte_size(job.recipe.type, shape);  // Refuses one past the limit before the runtime allocates it.
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  job.runner->warm_up(shapes);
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
  const std::size_t together = sizes_differ && job.recipe.fit == Fit::shorter_side
                                   ? 1
                                   : job.runner->info().fixed_batch.value_or(pictures.size());

  for (std::span<Result* const> rest = pictures; !rest.empty() && !job.stop.stop_requested();) {
    const auto batch = rest.first(std::min(together, rest.size()));
    rest = rest.subspan(batch.size());
    try {
      run_batch(batch, fitted);
      suggest_rect(batch.front()->geometry, job);
    } catch (const std::exception&) {
      for (Result* result : batch) {
        *result = {result->path, result->input, result->frame, current_error(result->path, ErrorKind::model)};
      }
    }
  }
  return results;
}

}  // namespace tercel
