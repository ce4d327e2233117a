#include "load/stage.h"

#include "backends/choice.h"
#include "base/log.h"
#include "evaluation/splits.h"
#include "formats/metadata.h"
#include "formats/recipe_option.h"
#include "load/calibrating.h"
#include "spec/ranges.h"
#include "spec/task.h"

namespace tercel {
namespace {

void complete_recognizer(Metadata& metadata, const LoadOptions& options) {
  if (metadata.fit != Fit::line) {
    if (!options.dictionary.empty() || options.line_height != 0)
      warn("dictionary and line_height have no effect: the model does not read text");
    return;
  }
  if (options.line_height != 0)
    metadata.imgsz = {metadata.imgsz.value_or(Recipe().size).width,
                      in_range("line_height", options.line_height, ranges::kSide)};
  if (options.dictionary.empty()) return;
  metadata.dictionary = concerning(options.dictionary.string(), ErrorKind::argument,
                                   [&] { return read_lines(options.dictionary, ErrorKind::argument); });
}

/// The file's metadata, with what the caller adds or overrides.
Metadata completed(Metadata metadata, const LoadOptions& options) {
  // Any model can be a stage of OCR, so that word never overrides its own task.
  const std::optional<Task> task = options.task == Task::ocr && metadata.task ? std::nullopt : options.task;
  if (task && metadata.layout && task != metadata.task) {
    if (task == Task::embed)
      fail(ErrorKind::argument, "its task is {}. embed=True gives its features", to_string(metadata.layout->task));
    warn("task={} has no effect: the model's own is {}", to_string(*task), to_string(metadata.layout->task));
  } else if (task) {
    metadata.task = task;
  }
  if (!options.recipe.empty()) {
    if (metadata.layout) fail(ErrorKind::argument, "recipe= is not for this model, whose recipe is part of it");
    apply_recipe(options.recipe, metadata);
  }
  complete_recognizer(metadata, options);
  const bool has_only_pictures = options.data == options.calibrate && !is_yaml(options.data);
  if (!options.data.empty() && metadata.names.empty() && !has_only_pictures) {
    metadata.names = read_dataset_names(options.data);
  } else if (!options.data.empty() && options.data != options.calibrate) {
    warn("data={} is not read, since the model has its own class names", options.data.string());
  }
  if (!options.names.empty()) metadata.names = options.names;
  return metadata;
}

}  // namespace

Stage::Stage(std::shared_ptr<const HeldFile> source, LoadOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  options_.on_download = nullptr;  // These two may refer to what ends with the load.
  options_.on_warning = nullptr;
  concerning(source_->name(), ErrorKind::model, [&] {
    file_ = source_->as(options_);
    metadata_ = completed(file_.metadata, options_);
  });
}

bool Stage::is_described() const {
  const bool agrees = metadata_.task && metadata_.task == file_.metadata.task;
  return !is_compiled() && agrees && metadata_.task != Task::ocr && !metadata_.names.empty();
}

const Calibration* Stage::calibration() const {
  if (options_.quantize != 8) return nullptr;
  const std::scoped_lock lock(calibrating_);
  if (!calibration_) calibration_ = std::make_shared<Calibration>(calibration_for(source_, options_));
  return calibration_.get();
}

const Network& Stage::any_network() const { return is_compiled() ? *first_ : *network(); }

Attempt<Stage::SharedNetwork> Stage::try_network(Variant variant) const {
  constexpr std::size_t kMostKept = 6;
  variant.performance = variant.performance.value_or(options_.performance);
  if (!variant.is_plain()) any_network();  // The others start from what a plain one has shown.
  const std::scoped_lock lock(compiling_);
  if (const auto found = networks_.find(variant); found != networks_.end()) return found->second;
  if (networks_.size() >= kMostKept)  // A call that still uses one holds it too.
    std::erase_if(networks_, [](const auto& kept) { return !kept.first.is_plain(); });

  Attempt<SharedNetwork> made = concerning(source_->name(), ErrorKind::model, [&] { return compile(variant); });
  networks_.emplace(variant, made);
  if (!is_compiled()) {
    first_ = made.value.value().get();
    warn_of_assumptions(*first_);
  }
  return made;
}

Attempt<ModelFile> Stage::rewritten_for(const Variant& variant) const {
  ModelFile file = file_;
  file.metadata = metadata_;
  if (variant.free != FreeAxes() && is_compiled()) file.metadata.imgsz = info().recipe.size;
  const bool takes_pairs = variant.is_dense && metadata_.layout && metadata_.layout->layout == Layout::one_to_one;
  const bool finishes = file.family->finish_graph != nullptr && file.graph && file.is_held();
  if (variant.is_plain() && !takes_pairs && !finishes && calibration() == nullptr) return {file};

  file.is_quantised = file.is_quantised || calibration() != nullptr;
  const Rewrites rewrites{.brings_weights_inside = calibration() != nullptr,
                          .finishes = finishes,
                          .calibration = calibration(),
                          .free = variant.free,
                          .augments = variant.augment,
                          .rows = takes_pairs ? std::optional(RowSelection()) : std::nullopt,
                          .exposes_layers = variant.visualize,
                          .embed = variant.embed};
  const auto rewrite = [&] { return file.with_graph(rewritten(file_, rewrites, file.metadata)); };
  return variant.free == FreeAxes() ? Attempt<ModelFile>{rewrite()} : attempt(file, rewrite);
}

Attempt<Stage::SharedNetwork> Stage::compile(const Variant& variant) const {
  LoadOptions options = options_;
  options.performance = variant.performance.value();
  const CompileSettings settings = choose_backends(options, file_, source_->may_cache());
  if (!file_.is_held()) source_->require_unchanged();
  file_.require_weights();
  if (!metadata_.obstacle.empty()) fail(ErrorKind::model, "{}", metadata_.obstacle);

  const auto [file, reason] = rewritten_for(variant);
  if (!file) return {.reason = reason};
  const bool may_split = options.speedups && !variant.is_dense && !variant.changes_outputs();
  return {std::make_shared<Network>(*file, file->metadata, settings, Network::Speedups{may_split, options.speedups})};
}

void Stage::warn_of_assumptions(const Network& network) const {
  const std::string name = source_->name();
  const SharedProgram& program = network.program();
  const HeadLayout& head = network.info().head;
  if (options_.quantize == 16 && program.placement().precision == ElementType::float32)
    warn("quantize=16 has no effect: it runs with {}", program.runtime());
  if (options_.nms == false && (needs_nms(head.layout) || program.file().metadata.holds_nms)) {
    warn("nms=False has no effect: {} holds only the head that needs NMS{}", name,
         file_.is_imported ? "" : ". Export it with nms=False");
  }
  if (!metadata_.task)
    warn("{} does not state its task, and its outputs suggest {}; task= can say otherwise", name, to_string(head.task));
  if (!metadata_.guess.empty()) warn("{} has no YAML with its recipe, so it is run as {}", name, metadata_.guess);
  if (program.file().metadata.names.empty() && metadata_.task != Task::ocr && head.task != Task::embed)
    warn("{} has no class names, so they are class0, class1 and so on; data= can give them", name);
}

void Stage::require_recipe() const {
  const HeadLayout& head = info().head;
  if (metadata_.lacks_recipe && !gives_vector(head.task)) {
    fail(ErrorKind::argument,
         "{}: this seems to be a detector of the family {}, but the file does not say whether its pictures are "
         "normalised. Give recipe=imagenet if they are, as for DEIMv2 S and larger, and otherwise recipe=ultralytics",
         source_->name(), file_.family->name);
  }
  if (!gives_vector(head.task) || !options_.recipe.empty() || has_known_recipe(file_, head.gives_logits)) return;
  fail(ErrorKind::argument,
       "{}: this {} does not say how its pictures are prepared. Give recipe=imagenet for ImageNet's crop, mean "
       "and deviation, as in torchvision; recipe=ultralytics; or a map, as in "
       "recipe='{{mean: [127.5, 127.5, 127.5], std: [127.5, 127.5, 127.5]}}'",
       source_->name(), head.task == Task::embed ? "model" : "classifier");
}

bool Stage::is_news(const std::string& text) const {
  constexpr std::size_t kMostRemembered = 100;
  const std::scoped_lock lock(warning_);
  return said_.size() < kMostRemembered && said_.insert(text).second;
}

}  // namespace tercel
