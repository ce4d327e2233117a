#include "ocr/stages.h"

#include <algorithm>

#include "base/error.h"
#include "geometry/quad.h"
#include "geometry/shapes.h"
#include "pipeline/regions.h"
#include "spec/task.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

constexpr double kTallestLine = 1.5;  // Height over width, from which a line is taken to run downwards.
constexpr int kSmallestSide = 64;     // Of a picture that is not shrunk.

/// One call's jobs for what follows the detector.
struct Reading {
  std::optional<Job> orientation;
  Job recognizer;
  bool keep_image = false;
};

/// Throws the first failure, and adds the times to those of the picture.
std::vector<Result> run_stage(std::span<const Image> lines, const Job& job, Speed& total) {
  std::vector<Result> results = predict_crops(lines, job);
  for (const Result& result : results) {
    if (result.error) throw Error(*result.error);
    total.preprocess += result.speed.preprocess;
    total.inference += result.speed.inference;
    total.postprocess += result.speed.postprocess;
  }
  return results;
}

/// The pictures of a result's detections.
struct Lines {
  std::vector<Image> pictures;
  std::vector<int> quarter_turns;  // Anticlockwise, that each has had.

  void add(const Image& picture, int turns) {
    pictures.push_back(quarter_turned(picture, turns));
    quarter_turns.push_back(turns);
  }
};

void turn_upright(Lines& lines, const Job& job, Speed& total) {
  const std::vector<Result> results = run_stage(lines.pictures, job, total);
  const float needed = job.runner->info().conf.value_or(0);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::vector<float>& chances = results[i].probabilities;
    if (chances.empty() || chances[1] <= std::max(chances[0], needed)) continue;
    lines.pictures[i] = quarter_turned(lines.pictures[i], 2);
    lines.quarter_turns[i] += 2;
  }
}

/// Drops the detections that cover no pixel, and gives a line for each of the others.
Lines cut_lines(Result& result) {
  for (Detection& found : result.detections)
    found.corners = found.corners.value_or(fit_rectangle(Region(found).corners()).corners);
  put_in_reading_order(result.detections);
  Lines lines;
  std::vector<Detection> kept;
  for (Detection& found : result.detections) {
    const Image line = straighten(result.image, fit_rectangle(found.corners.value()).corners);
    if (line.empty()) continue;
    lines.add(line, line.height() >= kTallestLine * line.width() ? 1 : 0);
    kept.push_back(std::move(found));
  }
  result.detections = std::move(kept);
  return lines;
}

Lines take_as_line(Result& result) {
  const Box whole = to_box(result.image.size());
  result.geometry = ImageInfo(result.image.size());
  result.detections = {{.box = whole, .corners = corners_of(whole)}};
  return {{result.image}, {0}};
}

void read(Lines lines, const Reading& reading, Result& result) {
  if (reading.orientation) turn_upright(lines, *reading.orientation, result.speed);
  std::vector<Result> readings = run_stage(lines.pictures, reading.recognizer, result.speed);
  for (std::size_t i = 0; i < readings.size(); ++i) {
    for (Detection& line : readings[i].detections) {
      result.detections[i].score = line.score;
      result.detections[i].text = std::move(line.text);
    }
  }
  put_in_reading_order(result.detections, lines.quarter_turns);  // Only now is it known which way the text runs.
  std::erase_if(result.detections, [](const Detection& line) { return !line.text; });
  if (!reading.keep_image) result.image = {};
}

PredictOptions detector_options(const ModelInfo& detector, PredictOptions options) {
  options.conf.reset();
  options.text.characters.clear();
  options.keep_image = true;
  if (detector.text_rules.keeps_size && follows_picture(detector.recipe.fit) && !options.imgsz &&
      options.text.limit_type != LimitType::max) {
    options.imgsz = {kSmallestSide, kSmallestSide};
    options.text.limit_type = LimitType::min;
  }
  return options;
}

std::string_view kind_of(const ModelInfo& info) {
  if (info.head.task != Task::ocr) return to_string(info.head.task);
  return info.head.layout == Layout::text_map ? "text detection" : "text recognition";
}

}  // namespace

void OcrStages::check() const {
  const auto require = [](const std::shared_ptr<const Predictor>& model, std::string_view stage,
                          std::string_view wanted, auto fits) {
    if (!model || fits(model->info().head)) return;
    fail(ErrorKind::argument, "the {} must be {}, and this is a model for {}, with {} classes", stage, wanted,
         kind_of(model->info()), model->info().names.size());
  };
  require(detector, "detector", "a model that finds boxes",
          [](const HeadLayout& head) { return finds_objects(head.task) && head.layout != Layout::text_steps; });
  require(orientation, "orientation model", "a classifier with 2 classes",
          [](const HeadLayout& head) { return head.task == Task::classify && head.classes == 2; });
  require(recognizer, "recognizer", "a model that reads text",
          [](const HeadLayout& head) { return head.layout == Layout::text_steps; });
}

Work OcrStages::plan(const PredictOptions& options) const {
  const float conf = options.conf.value_or(detector ? detector->info().text_rules.line_conf : 0);
  Reading reading{.recognizer = recognizer->plan(
                      {.conf = conf, .text = {.characters = options.text.characters}, .stop = options.stop}),
                  .keep_image = options.keep_image};
  if (orientation) reading.orientation = orientation->plan({.stop = options.stop});

  Work work = detector ? plan_work(detector, detector_options(detector->info(), options))
                       : plan_decoding(reading.recognizer, options);
  work.reading.reads_pages = true;  // Also after a detector that is not for text alone.
  work.predict = [find = std::move(work.predict), reading, has_boxes = detector != nullptr](std::vector<Frame> frames) {
    std::vector<Result> results = find(std::move(frames));
    for (Result& result : results) {
      if (result.error) continue;
      try {
        read(has_boxes ? cut_lines(result) : take_as_line(result), reading, result);
      } catch (const std::exception&) {
        result = failed(result, ErrorKind::model);
      }
    }
    return results;
  };
  return work;
}

}  // namespace tercel
