#include "pipeline/predictor.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "fetch/url.h"
#include "pipeline/batch.h"
#include "pipeline/describe.h"
#include "pipeline/forward.h"
#include "pipeline/recipe.h"
#include "pipeline/settings.h"
#include "pipeline/tiles.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

/// The file as it runs: a copy in memory that takes only pictures. Adds what that shows to the metadata.
ModelFile ready_to_run(const ModelFile& file, Metadata& metadata) {
  file.require_weights();
  if (!metadata.obstacle.empty()) fail(ErrorKind::model, "{}", metadata.obstacle);
  ModelFile held = file.held();
  if (!held.graph || !held.is_held() || metadata.task != Task::detect || !is_paddle(metadata.resampling.library))
    return held;
  GraphModel model = *held.graph;
  const std::optional<bool> holds_nms = take_only_pictures(model);
  metadata.holds_nms = holds_nms.value_or(metadata.holds_nms);
  return holds_nms ? held.with_graph(std::move(model)) : held;
}

}  // namespace

Predictor::Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name, bool may_cache,
                     Head head) {
  RunSettings settings = run_settings(options, file, may_cache);
  settings.head = head;
  Metadata metadata = completed(file.metadata, options);
  const ModelFile held = ready_to_run(file, metadata);
  plain_ = std::make_shared<Runner>(held, metadata, settings, true);

  const Executable& executable = plain_->executable();
  if (settings.compile.options.allow_half && executable.placement().precision == ElementType::float32) {
    warn("quantize=16 has no effect: it runs with {}", executable.runtime());
  }
  if (options.nms == false && (needs_nms(info().head.layout) || metadata.holds_nms)) {
    warn("nms=False has no effect: {} holds only the head that needs NMS{}", name,
         file.is_graph_only() ? "" : ". Export it with nms=False");
  }
  const bool needs_recipe = head != Head::dense && info().head.task == Task::classify && options.recipe.empty();
  if (needs_recipe && !has_known_recipe(file, info().head.gives_logits)) {
    refusal_.emplace(ErrorKind::argument,
                     fmt::format("{}: this classifier does not say how its pictures are prepared. Give recipe=imagenet "
                                 "for ImageNet's crop, mean and deviation, as in torchvision; recipe=ultralytics; or "
                                 "a map, as in recipe='{{mean: [127.5, 127.5, 127.5], std: [127.5, 127.5, 127.5]}}'",
                                 name));
  }
  if (!metadata.task)
    warn("{} does not state its task, and its outputs suggest {}; task= can say otherwise", name,
         to_string(info().head.task));
  if (!metadata.guess.empty()) warn("{} has no YAML with its recipe, so it is run as {}", name, metadata.guess);
  if (metadata.names.empty() && metadata.task != Task::ocr)
    warn("{} has no class names, so they are class0, class1 and so on; data= can give them", name);

  may_suggest_rect_ = options.speedups && info().recipe.fit == Fit::letterbox;
  metadata.imgsz = info().recipe.size;
  variants_.emplace(held, std::move(metadata), settings);
}

std::shared_ptr<const Predictor> Predictor::load(const fs::path& location, const LoadOptions& options,
                                                 const Locator& locate) {
  const std::string name = public_name(location.string());
  auto predictor = concerning(name, ErrorKind::model, [&] {
    return std::make_shared<const Predictor>(locate(location, options).file, options, name, true);
  });
  predictor->require_recipe();
  return predictor;
}

void Predictor::require_recipe() const {
  if (refusal_) throw Error(*refusal_);
}

Job Predictor::plan_freed(Job job, const PredictOptions& options, Preparation preparation) const {
  const FreeAxes wanted = axes_to_free(info(), options);
  Attempt<Variants::Shared> freed = variants_->get({.free = wanted});
  if (!freed.value)
    job.unmet.push_back(fmt::format("the export cannot be freed from its fixed sizes: {}", freed.reason));
  if (!freed.value && wanted.batch && wanted.size) freed = variants_->get({.free = {.size = true}});
  if (!freed.value) return job;

  PredictOptions square_unless_asked = options;  // As Ultralytics runs this file.
  square_unless_asked.rect = options.rect.value_or(false);
  job = plan_job((*freed.value)->info(), square_unless_asked, preparation);
  job.runner = *freed.value;
  return job;
}

Job Predictor::plan(const PredictOptions& options, Preparation preparation) const {
  constexpr std::size_t kMostRemembered = 100;
  require_recipe();
  Job job = plan_job(info(), options, preparation);
  job.runner = job.variant == Variant() ? plain_ : variants_->get(job.variant).value.value();
  if (axes_to_free(info(), options) != FreeAxes()) job = plan_freed(std::move(job), options, preparation);

  std::unique_lock lock(mutex_);
  std::vector<std::string> unsaid = job.unmet;
  std::erase_if(unsaid, [&](const std::string& sentence) {
    return warned_.size() >= kMostRemembered || !warned_.insert(sentence).second;
  });
  lock.unlock();
  for (const std::string& sentence : unsaid) warn("{}", sentence);
  return job;
}

Job Predictor::plan_planes(const Tensor& planes, PredictOptions options) const {
  const Recipe& usual = info().recipe;
  const Shape& shape = planes.shape();
  const auto refuse = [&](const std::string& expected) {
    fail(ErrorKind::argument, "the tensor's shape is {}, and the model takes {}", to_string(shape), expected);
  };
  if (shape.size() != 4 || shape[1] != usual.channels() || planes.count() == 0)
    refuse(fmt::format("[batch, {}, height, width]", usual.channels()));
  if (std::max(shape[2], shape[3]) > limits::kInputSide) refuse(fmt::format("sides up to {}", limits::kInputSide));
  const Size size{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
  if (size != usual.size && size != accepted_size({.recipe = usual}, size))
    refuse(fmt::format("sides that are multiples of its stride, {}", usual.stride));

  options.imgsz = size;
  options.tile.reset();
  Job job = plan(options, Preparation::as_usual);
  if (job.recipe.size != size) refuse(fmt::format("only {} x {}", job.recipe.size.height, job.recipe.size.width));
  job.recipe.fit = Fit::stretch;  // To the size that they have.
  job.recipe.resampling = {};
  job.planes = planes;
  job.rect_is_given = true;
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
    const Shape shape = checked_input_shape(job.recipe, batch, plan_input(job.recipe, picture).size());
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  job.runner->warm_up(shapes);
}

void Predictor::predict(std::span<Result> results, const Job& job) const {
  std::vector<Result*> pictures;
  for (Result& result : results) {
    if (!result.error) pictures.push_back(&result);
  }

  if (job.tiling) {
    for (Result* result : pictures) predict_tiled(*result, job);
    return;
  }

  // A batch is one tensor, so only pictures of one size can share the smaller padding.
  Recipe recipe = job.recipe;
  const auto differ = [](const Result* a, const Result* b) { return a->image.size() != b->image.size(); };
  if (recipe.fit == Fit::rect && std::ranges::adjacent_find(pictures, differ) != pictures.end())
    recipe.fit = Fit::letterbox;
  std::erase_if(pictures, [&](Result* result) { return !plan_geometry(recipe, *result); });
  run_in_batches(pictures, job, pictures.size());
  if (!pictures.empty() && !pictures.front()->error) suggest_rect(pictures.front()->geometry, job);
}

}  // namespace tercel
