// `compare`: two models, or one under two sets of options, on the same pictures.

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "evaluation/drift.h"
#include "load/model_parts.h"
#include "media/files.h"
#include "media/picture.h"
#include "modes/modes.h"
#include "modes/parting.h"
#include "sinks/render/side_by_side.h"
#include "sinks/run_folder.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;
using Models = std::array<Model, 2>;

constexpr std::size_t kMostDrawn = 8;

Models open_models(const Settings& settings) {
  const CompareOptions& options = settings.comparing;
  if (options.against.empty() && !options.backend && !options.device && !options.quantize)
    fail(ErrorKind::argument,
         "compare needs a second side: against=best.onnx, against_backend=openvino or against_quantize=16");
  const Model first = Model::open(settings.model, settings.load);
  LoadOptions load = settings.load;
  load.backend = options.backend.value_or(load.backend);
  load.device = options.device.value_or(load.device);
  load.quantize = options.quantize.value_or(load.quantize);
  const Models models{first, options.against.empty() ? first.with(load) : Model::open(options.against, load)};
  for (const Model& model : models) parts_of(model).check();
  if (models[0].task() != models[1].task()) {
    fail(ErrorKind::argument, "the task of the model is {}, and that of against= is {}", to_string(models[0].task()),
         to_string(models[1].task()));
  }
  return models;
}

/// An export of a fixed size sets the size for both, unless the user has. Other padding would hide what else differs.
PredictOptions on_equal_terms(const Models& models, PredictOptions options) {
  for (const Model& model : models) {
    const ModelInfo& info = parts_of(model).first().info();
    if (info.fixed_width && info.fixed_height && !options.imgsz) options.imgsz = info.recipe.size;
    if (info.recipe.fit == Fit::letterbox) options.rect = options.rect.value_or(false);
  }
  options.keep_image = true;
  return options;
}

std::string caption_of(const Model& model) {
  return fmt::format("{} with {}", parts_of(model).first().source()->name(), model.runtime());
}

struct Pair {
  std::array<Result, 2> results;
  Drift drift;
};

Json describe(const Spread& spread) { return {{"mean", spread.mean()}, {"largest", spread.largest}}; }

Json counts_of(const Drift& drift) {
  return {{"difference", drift.difference.mean()},
          {"matched", drift.matched()},
          {"lost", drift.lost},
          {"added", drift.added},
          {"changed", drift.changed}};
}

class Comparison {
 public:
  Comparison(const Settings& settings, Console& console)
      : console_(console),
        models_(open_models(settings)),
        options_(on_equal_terms(models_, settings.predict)),
        conf_(Call(models_[0], {options_}).first().selection.conf),
        meter_(conf_, models_[0].names(), models_[1].names()) {
    options_.conf = meter_.search_conf();
  }

  const Models& models() const { return models_; }
  const Drift& drift() const { return total_; }
  std::size_t failed() const { return failures_.size(); }

  void run(const std::vector<Input>& inputs) {
    std::array streams{models_[0].predict(inputs, options_), models_[1].predict(inputs, options_)};
    while (std::optional<Result> first = streams[0].next()) {
      std::optional<Result> second = streams[1].next();
      if (!second) break;
      if (first->input != second->input || first->frame.has_value() != second->frame.has_value())
        fail(ErrorKind::input, "{}: only one of the models can read it whole", first->path);
      console_.advance(static_cast<double>(first->input + 1) / static_cast<double>(inputs.size()));
      if (const std::optional<Error>& error = first->error ? first->error : second->error) {
        console_.error(failures_.emplace_back(error->what()));
      } else {
        const Drift drift = meter_.between(*first, *second);
        add({{*std::move(first), *std::move(second)}, drift});
      }
    }
    console_.end_progress();
    if (options_.stop.stop_requested()) fail(ErrorKind::stopped, "the comparison was stopped");
    if (total_.pictures == 0) fail(ErrorKind::input, "no picture could be compared");
  }

  /// Prints it, and gives it for compare.json. It is looked for in the worst picture.
  Json parting() const {
    const std::array calls{Call(models_[0], {options_}), Call(models_[1], {options_})};
    const auto [found, reason] =
        find_parting({parts_of(models_[0]).first(), calls[0].first()}, {parts_of(models_[1]).first(), calls[1].first()},
                     worst_.front().results[0].image);
    if (!found || !*found) {
      console_.line(found ? "No layer differs by more than rounding" : "Their layers are not compared: " + reason);
      return nullptr;
    }
    const auto& [node, place, layers, error] = **found;
    console_.line(place == 0
                      ? "They part before the first layer: they prepare the picture differently"
                      : fmt::format("They part at layer {} of {}, {}, by {:.2g}%", place, layers, node, 100 * error));
    return {{"node", node}, {"layer", place}, {"layers", layers}, {"error", error}};
  }

  void save_worst(RunFolder& folder) {
    for (std::size_t rank = 0; rank < worst_.size() && worst_[rank].drift.difference.sum > 0; ++rank) {
      std::array<Image, 2> drawings;
      for (std::size_t side = 0; Result& result : worst_[rank].results) {
        std::erase_if(result.detections, [&](const Detection& found) { return found.score <= conf_; });
        drawings.at(side) = draw(result, models_.at(side).names(), {});
        ++side;
      }
      const Result& first = worst_[rank].results[0];
      const std::string frame = first.frame ? fmt::format("_{}", first.frame->number) : "";
      folder.write(folder.path() / fmt::format("worst{}_{}{}.jpg", rank + 1, stem_of_file(first.path), frame),
                   encode_jpeg(side_by_side(drawings, {caption_of(models_[0]), caption_of(models_[1])})));
    }
  }

  Json report() const {
    Json json{{"model", caption_of(models_[0])},
              {"against", caption_of(models_[1])},
              {"conf", conf_},
              {"images", total_.pictures}};
    json.update(counts_of(total_));
    json["score_shift"] = describe(total_.score);
    json["pixel_shift"] = describe(total_.position);
    json["iou_loss"] = describe(total_.overlap_loss);
    if (total_.mask_loss.count > 0) json["mask_iou_loss"] = describe(total_.mask_loss);
    if (total_.keypoints.count > 0) json["keypoint_shift"] = describe(total_.keypoints);
    json["failed"] = failures_;
    json["pictures"] = pictures_;
    return json;
  }

 private:
  void add(Pair pair) {
    total_ += pair.drift;
    Json& entry = pictures_.emplace_back(Json{{"path", pair.results[0].path}});
    if (const std::optional<VideoFrame>& frame = pair.results[0].frame) entry["frame"] = frame->number;
    entry.update(counts_of(pair.drift));
    const auto badness = [](const Pair& each) { return each.drift.difference.sum; };
    const auto place = std::ranges::upper_bound(worst_, badness(pair), std::greater(), badness);
    worst_.insert(place, std::move(pair));
    if (worst_.size() > kMostDrawn) worst_.pop_back();
  }

  Console& console_;
  const Models models_;
  PredictOptions options_;
  const float conf_;
  const DriftMeter meter_;
  Drift total_;
  Json pictures_ = Json::array();
  std::vector<std::string> failures_;
  std::vector<Pair> worst_;  // From the worst on.
};

}  // namespace

Compared run_compare(Settings settings, Console& console) {
  if (settings.json) console.leave_standard_output();
  const std::vector<Input> inputs = find_all_inputs(settings.sources);
  if (const auto stream = std::ranges::find_if(inputs, &Input::is_stream); stream != inputs.end())
    fail(ErrorKind::argument, "a live stream would give each model other frames; compare them on a recording");
  settings.load.performance = performance_for(inputs, settings.predict);
  Comparison comparison(settings, console);
  ProtectedFiles read;
  for (const Input& input : inputs) read.add(input.name());
  const Task task = comparison.models()[0].task();
  RunFolder folder(settings.outputs.folder, task, std::move(read));
  console.start();
  console.line(fmt::format("Model:   {}", caption_of(comparison.models()[0])));
  console.line(fmt::format("Against: {}", caption_of(comparison.models()[1])));

  comparison.run(inputs);
  const Drift& drift = comparison.drift();
  for (const std::string& line : describe(drift, task)) console.line(line);
  if (drift.difference.count == 0)
    warn("neither model finds anything in these pictures, so their agreement means little");
  const double tolerance = settings.comparing.tolerance;
  const bool agree = drift.difference.mean() <= tolerance;
  Json report{{"agree", agree}, {"tolerance", tolerance}, {"parting", comparison.parting()}};
  report.update(comparison.report());
  console.line(fmt::format("They {}: the mean difference over {} is {:.3g}, and the tolerance {}",
                           agree ? "agree" : "disagree", plural(drift.pictures, "image"), drift.difference.mean(),
                           tolerance));

  const std::string text = dumped(report, 2) + '\n';
  folder.write(folder.path() / "compare.json", text);
  if (settings.json) File::standard_output().write(text);
  if (settings.outputs.save.drawn) comparison.save_worst(folder);
  console.line(fmt::format("Results saved to {}", folder.path().string()));
  return {agree, comparison.failed()};
}

}  // namespace tercel
