// How a Model comes to be. predict/model.cpp has what it does.

#include "base/log.h"
#include "load/model_parts.h"
#include "spec/task.h"
#include "tercel/ocr.h"

namespace tercel {
namespace {

using Finder = std::function<std::shared_ptr<const HeldFile>(const fs::path& location, const LoadOptions& options)>;

Finder reading(bool keeps_checkpoint) {
  return [keeps_checkpoint](const fs::path& location, const LoadOptions& options) {
    return std::make_shared<const HeldFile>(location, options, keeps_checkpoint);
  };
}

/// A finder that gives this file for its own location.
Finder with_file(const std::shared_ptr<const HeldFile>& file) {
  return [file](const fs::path& location, const LoadOptions& options) {
    return location == file->location() ? file : reading(false)(location, options);
  };
}

/// The options of a stage that gets lines of text, less those that describe the detector.
LoadOptions for_lines(LoadOptions options) {
  options.task = Task::ocr;
  options.data.clear();
  options.recipe.clear();
  options.names.clear();
  options.nms.reset();
  return options;
}

/// The pictures to calibrate on are whole pages, which only the first stage sees.
LoadOptions after_first_stage(LoadOptions options) {
  if (options.quantize == 8) options.quantize = 32;
  options.calibrate.clear();
  return options;
}

LoadOptions without_reading(LoadOptions options) {
  options.dictionary.clear();
  options.line_height = 0;
  return options;
}

ModelParts assemble(const fs::path& location, LoadOptions options, const Finder& find) {
  const WarningScope scope(options.on_warning);
  const auto stage = [&](const fs::path& at, const LoadOptions& own) {
    return std::make_shared<const Stage>(find(at, own), own);
  };
  if (options.recognizer.empty() && options.orientation.empty()) return {location, stage(location, options)};

  ModelParts parts{location};
  options.task = options.task.value_or(Task::ocr);
  const bool is_recognizer = options.recognizer.empty();  // With only `orientation`, the model itself reads.
  if (!is_recognizer && !location.empty()) parts.main = stage(location, without_reading(options));
  if (parts.main) options = after_first_stage(options);
  parts.recognizer = stage(is_recognizer ? location : options.recognizer, for_lines(options));
  if (!options.orientation.empty()) parts.orientation = stage(options.orientation, without_reading(for_lines(options)));
  return parts;
}

ModelParts checked(ModelParts parts, const WarningHandler& on_warning = {}) {
  const WarningScope scope(on_warning);
  parts.check();
  return parts;
}

std::string_view kind_of(const HeadLayout& head) {
  if (head.task != Task::ocr) return to_string(head.task);
  return head.layout == Layout::text_map ? "text detection" : "text recognition";
}

void require_fit(const Stage* stage, std::string_view place, std::string_view wanted, bool (*fits)(const HeadLayout&)) {
  if (stage == nullptr || fits(stage->info().head)) return;
  fail(ErrorKind::argument, "the {} must be {}, and this is a model for {}, with {} class{}", place, wanted,
       kind_of(stage->info().head), stage->info().names.size(), stage->info().names.size() == 1 ? "" : "es");
}

ModelParts parts_from(const Ocr::Stages& stages) {
  const auto main_of = [](const std::optional<Model>& model) { return model ? parts_of(*model).main : nullptr; };
  if (!main_of(stages.recognizer)) fail(ErrorKind::argument, "the recognizer must be a model of one stage");
  return {stages.detector ? parts_of(*stages.detector).location : fs::path(), main_of(stages.detector),
          main_of(stages.orientation), main_of(stages.recognizer)};
}

}  // namespace

std::vector<const Stage*> ModelParts::stages() const {
  std::vector<const Stage*> all{main.get(), recognizer.get(), orientation.get()};
  std::erase(all, nullptr);
  return all;
}

std::shared_ptr<const HeldFile> ModelParts::file_at(const fs::path& wanted) const {
  for (const Stage* stage : stages()) {
    if (stage->source()->location() == wanted) return stage->source();
  }
  return nullptr;
}

void ModelParts::check() const {
  if (recognizer) {
    require_fit(main.get(), "detector", "a model that finds boxes",
                [](const HeadLayout& head) { return finds_objects(head.task) && head.layout != Layout::text_steps; });
    require_fit(orientation.get(), "orientation model", "a classifier with 2 classes",
                [](const HeadLayout& head) { return head.task == Task::classify && head.classes == 2; });
    require_fit(recognizer.get(), "recognizer", "a model that reads text",
                [](const HeadLayout& head) { return head.layout == Layout::text_steps; });
  }
  for (const Stage* stage : stages()) stage->require_recipe();
}

const ModelParts& parts_of(const Model& model) { return *model.parts_; }

Model::Model(ModelParts parts) : parts_(std::make_shared<const ModelParts>(std::move(parts))) {}

Ocr::Ocr(const Stages& stages) : Model(checked(parts_from(stages))) {}

Model Model::open(const fs::path& location, const LoadOptions& options) {
  return Model(assemble(location, options, reading(/*keeps_checkpoint=*/true)));
}

Model Model::load(const fs::path& location, const LoadOptions& options) {
  return Model(checked(assemble(location, options, reading(/*keeps_checkpoint=*/false)), options.on_warning));
}

Model Model::load(std::span<const std::uint8_t> bytes, const LoadOptions& options) {
  const auto file = std::make_shared<const HeldFile>(bytes, options);
  return Model(checked(assemble(file->location(), options, with_file(file)), options.on_warning));
}

Model Model::with(const LoadOptions& options) const {
  return Model(assemble(parts_->location, options, [this](const fs::path& location, const LoadOptions& own) {
    const std::shared_ptr<const HeldFile> held = parts_->file_at(location);
    return held ? held : reading(/*keeps_checkpoint=*/true)(location, own);
  }));
}

Task Model::task() const { return parts_->recognizer ? Task::ocr : parts_->main->task(); }

const std::vector<std::string>& Model::names() const { return parts_->first().names(); }

Size Model::imgsz() const { return parts_->first().info().recipe.size; }

int Model::channels() const { return parts_->first().info().recipe.channels(); }

std::string Model::runtime() const { return parts_->first().any_network().program().runtime(); }

}  // namespace tercel
