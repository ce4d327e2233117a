#include "serve/answers.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "base/pixels.h"
#include "load/model_parts.h"
#include "media/picture.h"
#include "sinks/render/pixel_maps.h"
#include "sinks/render/text_forms.h"
#include "spec/task.h"
#include "tercel/output.h"
#include "tercel/version.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

Json png_map(Size size, std::string_view png) {
  return {{"shape", {size.height, size.width}}, {"encoding", "png"}, {"data", to_base64(png)}};
}

/// A pixel times `max`, over the PNG's highest level, is metres.
Json depth_map(const PixelMap<float>& depth, int bits) {
  const auto [nearest, farthest] = value_range(depth);
  const double steps = (1 << bits) - 1;
  const double highest = bits == 8 ? UINT8_MAX : UINT16_MAX;
  std::vector<std::uint16_t> levels;
  levels.reserve(depth.values.size());
  for (const float metres : depth.values) {
    const double share = metres > 0 && farthest > 0 ? std::min(metres / farthest, 1.0F) : 0;
    levels.push_back(static_cast<std::uint16_t>(std::round(std::round(share * steps) * highest / steps)));
  }
  Image bytes;
  if (bits == 8) std::ranges::copy(levels, (bytes = Image(depth.size, PixelFormat::gray)).mutable_row(0));
  Json map = png_map(depth.size, bits == 8 ? encode_png(bytes) : encode_png(levels, depth.size));
  map.update({{"min", nearest}, {"max", farthest}, {"bits", bits}});
  return map;
}

std::string hosted_image(const Result& result, Names names, const AnswerOptions& options) {
  const Speed& speed = result.speed;
  Json image{{"shape", {result.size().height, result.size().width}},
             {"speed",
              {{"decode", to_thousandths(speed.decode)},
               {"preprocess", to_thousandths(speed.preprocess)},
               {"inference", to_thousandths(speed.inference)},
               {"postprocess", to_thousandths(speed.postprocess)}}}};
  if (!result.semantic.empty()) image["semantic_mask"] = png_map(result.size(), label_picture(result, names.size()));
  if (!result.depth.empty()) image["depth"] = depth_map(result.depth, options.depth_bits);
  if (!result.embedding.empty()) image["embedding"] = result.embedding;
  if (result.truncated) image["truncated"] = true;
  // The rows come as text, and go in front of the other members.
  return fmt::format(R"({{"results":{},{})", json_rows(result, names, {options.normalize, options.decimals}),
                     dumped(image).substr(1));
}

const Result& only_page(const Outcome& outcome) {
  if (outcome.pages.size() > 1)
    fail(ErrorKind::argument, "the scan has {} pages, and only the JSON of /predict holds several",
         outcome.pages.size());
  return outcome.pages.front();
}

}  // namespace

HttpResponse hosted_answer(const ServedModel& served, const Outcome& outcome, const AnswerOptions& options) {
  std::vector<std::string> images;
  images.reserve(outcome.pages.size());
  for (const Result& page : outcome.pages) images.push_back(hosted_image(page, served.model.names(), options));
  Json metadata{{"imageCount", images.size()},
                {"functionTimeAlive", to_thousandths(outcome.seconds_alive)},
                {"functionTimeCall", to_thousandths(outcome.seconds)},
                {"model", served.name},
                {"task", to_string(served.model.task())},
                {"version", {{"tercel", version()}}}};
  if (!outcome.warnings.empty()) metadata["warnings"] = outcome.warnings;
  return {.body = fmt::format("{{\"images\":[{}],\"metadata\":{}}}\n", fmt::join(images, ","), dumped(metadata))};
}

HttpResponse deepstack_answer(const ServedModel& served, const Outcome& outcome) {
  const Result& result = only_page(outcome);
  std::vector<const Detection*> best_first;
  best_first.reserve(result.detections.size());
  for (const Detection& detection : result.detections) best_first.push_back(&detection);
  std::ranges::stable_sort(best_first, std::greater(), &Detection::score);

  const auto pixel = [](double position, int side) { return std::lround(std::clamp<double>(position, 0, side)); };
  const auto [width, height] = result.size();
  Json predictions = Json::array();
  for (const Detection* detection : best_first) {
    const Box& box = detection->box;
    predictions.push_back({{"label", detection->text.value_or(served.model.names().at(detection->label))},
                           {"confidence", std::round(detection->score * 1e5) / 1e5},
                           {"x_min", pixel(box.x1, width)},
                           {"y_min", pixel(box.y1, height)},
                           {"x_max", pixel(box.x2, width)},
                           {"y_max", pixel(box.y2, height)}});
  }
  Json answer{{"success", true},
              {"predictions", std::move(predictions)},
              {"count", best_first.size()},
              {"inferenceMs", std::lround(result.speed.inference)},
              {"processMs", std::lround(outcome.seconds * 1000)}};
  if (result.truncated) answer["truncated"] = true;
  return {.body = dumped(answer) + '\n'};
}

HttpResponse drawn_answer(const ServedModel& served, const Outcome& outcome, const Settings& settings) {
  const Result& result = only_page(outcome);
  if (!result.embedding.empty()) fail(ErrorKind::argument, "an embedding has nothing to draw");
  const Image drawn = settings.predict.blur != Blur::none
                          ? copy_as_bgr(result.image)
                          : draw(result, served.model.names(), settings.outputs.save.drawing);
  if (settings.answer.form == AnswerOptions::Form::png) return {.type = "image/png", .body = encode_png(drawn)};
  return {.type = "image/jpeg", .body = encode_jpeg(drawn)};
}

HttpResponse describe_models(std::span<const ServedModel> models) {
  Json list = Json::array();
  for (const ServedModel& served : models) {
    const ModelInfo& info = parts_of(served.model).first().info();
    const bool reads_text = parts_of(served.model).recognizer != nullptr;
    const float own_conf = reads_text ? info.text_rules.line_conf : info.conf.value_or(info.head.thresholds.conf);
    const Size size = served.usual.predict.imgsz.value_or(served.model.imgsz());
    list.push_back({{"name", served.name},
                    {"task", to_string(served.model.task())},
                    {"imgsz", {size.height, size.width}},
                    {"conf", to_thousandths(served.usual.predict.conf.value_or(own_conf))},
                    {"runtime", served.model.runtime()},
                    {"names", served.model.names()}});
  }
  return {.body = dumped<Json>({{"models", std::move(list)}}) + '\n'};
}

HttpResponse deepstack_models(std::span<const ServedModel> models) {
  Json names = Json::array();
  for (const ServedModel& served : models) {
    if (finds_objects(served.model.task())) names.push_back(served.name);
  }
  return {.body = dumped<Json>({{"success", true}, {"models", std::move(names)}}) + '\n'};
}

}  // namespace tercel
