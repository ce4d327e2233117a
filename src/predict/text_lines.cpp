#include "predict/text_lines.h"

#include <algorithm>

#include "base/error.h"
#include "geometry/quad.h"
#include "geometry/shapes.h"
#include "predict/regions.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

constexpr double kTallestLine = 1.5;  // Height over width, from which a line is taken to run downwards.

/// Throws the first failure, and adds the times to those of the picture.
std::vector<Result> run_stage(std::span<const Image> lines, const Step& step, Speed& total) {
  std::vector<Result> results = predict_crops(lines, step);
  for (const Result& result : results) {
    if (result.error) throw Error(*result.error);
    total += result.speed;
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

void turn_upright(Lines& lines, const Step& step, Speed& total) {
  const std::vector<Result> results = run_stage(lines.pictures, step, total);
  const float needed = step.info().conf.value_or(0);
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

}  // namespace

void read_text_lines(const Call& call, Result& result) {
  Lines lines = call.main ? cut_lines(result) : take_as_line(result);
  if (call.orientation) turn_upright(lines, *call.orientation, result.speed);
  std::vector<Result> readings = run_stage(lines.pictures, call.recognizer.value(), result.speed);
  for (std::size_t i = 0; i < readings.size(); ++i) {
    for (Detection& line : readings[i].detections) {
      result.detections[i].score = line.score;
      result.detections[i].text = std::move(line.text);
    }
  }
  put_in_reading_order(result.detections, lines.quarter_turns);  // Only now is it known which way the text runs.
  std::erase_if(result.detections, [](const Detection& line) { return !line.text; });
  if (!call.options.predict.keep_image) result.image = {};
}

}  // namespace tercel
