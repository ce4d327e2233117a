#include "formats/paddle/transforms.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "formats/metadata.h"

namespace tercel::paddle {
namespace {

constexpr int kUsualStride = 32;

/// Those that change nothing of a picture's values, or that only training needs.
constexpr Words kIdleSteps{"Decode",         "ToCHWImage",       "Permute",        "KeepKeys",
                           "DetLabelEncode", "MultiLabelEncode", "CTCLabelEncode", "ClsLabelEncode"};

Size width_first(std::pair<int, int> sides) { return {sides.first, sides.second}; }
Size height_first(std::pair<int, int> sides) { return {sides.second, sides.first}; }

std::pair<int, int> required_pair(const Config& step, std::string_view key) {
  const std::optional<std::pair<int, int>> sides = step.pair(key);
  if (!sides) step.refuse(fmt::format("{} is missing", key));
  return *sides;
}

Interpolation read_filter(const Config& step, std::string_view key, std::string_view usual) {
  const std::string name = lowercase(step.text(key, usual));
  if (is_one_of(name, {"0", "nearest"})) return Interpolation::nearest;
  if (is_one_of(name, {"1", "linear", "bilinear"})) return Interpolation::bilinear;
  if (is_one_of(name, {"2", "cubic", "bicubic"})) return Interpolation::bicubic;
  if (is_one_of(name, {"3", "area"})) return Interpolation::area;
  step.refuse(fmt::format("{} is '{}', which Tercel does not follow", key, name));
}

/// A number, or a quotient such as 1./255.
double read_scale(const Config& step) {
  const std::string text = step.text("scale", "1/255");
  const std::vector<std::string_view> parts = split(text, '/');
  const double scale = parse_number<double>(trim(parts[0])).value_or(0) /
                       (parts.size() == 2 ? parse_number<double>(trim(parts[1])).value_or(0) : 1);
  const bool is_usable = parts.size() <= 2 && scale > 1e-9 && scale < 1e9;
  if (!is_usable) step.refuse(fmt::format("scale is '{}', which is not a positive number or a quotient", text));
  return step.flag("is_scale", true) ? scale : 1;
}

void normalise(const Config& step, const Levels& usual, Metadata& metadata) {
  const double scale = read_scale(step);
  const bool only_scales = step.text("norm_type", "mean_std") != "mean_std";
  const auto read = [&](std::string_view key, const std::array<float, 3>& fallback, float neutral) {
    std::vector<float> given = only_scales
                                   ? std::vector{neutral}
                                   : step.numbers(key, {fallback[0] / 255, fallback[1] / 255, fallback[2] / 255});
    if (given.size() != 1 && given.size() != 3) step.refuse(fmt::format("{} must hold one number or three", key));
    std::array<float, 3> levels{};
    for (std::size_t c = 0; c < levels.size(); ++c) levels.at(c) = static_cast<float>(given[c % given.size()] / scale);
    return levels;
  };
  metadata.levels = {read("mean", usual.mean, 0), read("std", usual.deviation, 1)};
  if (std::ranges::min(metadata.levels.deviation) <= 0) step.refuse("std must be above 0");
}

void resize_for_classifier(const Config& step, Metadata& metadata) {
  const bool by_shorter = step.find("resize_short") != nullptr;
  metadata.fit = by_shorter ? Fit::shorter_side : Fit::stretch;
  metadata.imgsz = width_first(required_pair(step, by_shorter ? "resize_short" : "size"));
  Interpolation filter = read_filter(step, "interpolation", "linear");
  if (lowercase(step.text("backend")) == "pil") {
    if (filter != Interpolation::bilinear && filter != Interpolation::bicubic)
      step.refuse("of Pillow's filters, Tercel follows only bilinear and bicubic");
    if (filter == Interpolation::bilinear) filter = Interpolation::bilinear_antialiased;
    metadata.resampling.arithmetic = kPaddlePillowArithmetic;
  }
  metadata.resampling.interpolation = filter;
}

void crop(const Config& step, Metadata& metadata) {
  constexpr double kSmallestCrop = 0.1;
  const Size size = width_first(step.pair("size").value_or(std::pair(224, 224)));
  const Size resized = metadata.imgsz.value_or(Size{});
  if (size == resized && metadata.fit == Fit::stretch) return;
  const bool is_within = size.width <= resized.width && size.width >= kSmallestCrop * resized.width;
  if (size.width != size.height || resized.width != resized.height || !is_within)
    step.refuse("Tercel follows only a square crop within a square resize");
  if (metadata.fit == Fit::shorter_side) metadata.fit = Fit::center_crop;
  metadata.resampling.crop_fraction = static_cast<double>(size.width) / resized.width;
  metadata.imgsz = size;
}

/// PaddleDetection and PaddleSeg share the step's name, and little else.
void resize(const Config& step, Metadata& metadata) {
  const bool segments = metadata.task == Task::semantic;
  if (segments && (step.find("target_size") == nullptr || step.numbers("target_size", {}).at(0) == -1)) return;
  metadata.imgsz = (segments ? width_first : height_first)(required_pair(step, "target_size"));
  metadata.fit = step.flag("keep_ratio", segments) ? Fit::inside : Fit::stretch;
  metadata.resampling.interpolation = read_filter(step, "interp", segments ? "linear" : "bicubic");
  if (segments) metadata.stride = step.count("size_divisor", kUsualStride);
}

void check_padding(const Config& step, const Metadata& metadata) {
  const auto stride = static_cast<int>(step.number("stride", -1, limits::kInputSide, 0));
  const Size size = metadata.imgsz.value_or(Size{});
  const bool adds_none =
      stride < 1 || (metadata.fit == Fit::stretch && size.width % stride == 0 && size.height % stride == 0);
  if (!adds_none) step.refuse("Tercel follows only detectors whose pictures need no padding");
}

void resize_for_text(const Config& step, Metadata& metadata) {
  const bool is_least = step.text("limit_type", step.find("limit_side_len") != nullptr ? "min" : "max") == "min";
  set_text_detector(is_least ? Fit::at_least : Fit::at_most,
                    step.count("limit_side_len", step.count("resize_long", 960)), metadata);
  metadata.text_rules.keeps_size = step.find("image_shape") == nullptr;
  if (metadata.text_rules.keeps_size) return;
  metadata.fit = Fit::stretch;
  metadata.imgsz = height_first(required_pair(step, "image_shape"));
}

Size line_size(const Config& step, float usual_width) {
  const std::vector<float> shape = step.numbers("image_shape", {3, 48, usual_width});
  const auto is_side = [](float side) { return side >= 1 && side <= limits::kInputSide; };
  if (shape.size() != 3 || !std::ranges::all_of(shape, is_side))
    step.refuse("image_shape must hold the channels, the height and the width");
  return {static_cast<int>(shape[2]), static_cast<int>(shape[1])};
}

void follow(std::string_view name, const Config& step, Metadata& metadata) {
  if (name == "DecodeImage") {
    metadata.takes_bgr = step.text("img_mode", "RGB") == "BGR";
  } else if (is_one_of(name, {"NormalizeImage", "Normalize"})) {
    normalise(step, name == "Normalize" ? kSignedLevels : kImageNetLevels, metadata);
  } else if (name == "ResizeImage") {
    resize_for_classifier(step, metadata);
  } else if (name == "CropImage") {
    crop(step, metadata);
  } else if (name == "Resize") {
    resize(step, metadata);
  } else if (name == "PadStride") {
    check_padding(step, metadata);
  } else if (name == "DetResizeForTest") {
    resize_for_text(step, metadata);
  } else if (name == "RecResizeImg") {
    set_text_line(line_size(step, 320), metadata);
  } else if (name == "ClsResizeImg") {
    set_text_line(line_size(step, 192), metadata);
    metadata.task = Task::classify;
    metadata.fit = Fit::short_line;
  } else if (!is_one_of(name, kIdleSteps)) {
    step.refuse("Tercel does not follow this step");
  }
}

/// A step is either a map with its `type`, or one with its name as the only key.
void follow_all(const Config& parent, std::string_view key, Task task, Metadata& metadata) {
  metadata.task = task;
  metadata.fit = Fit::original;
  metadata.stride = 1;
  metadata.levels = {.deviation = {1, 1, 1}};
  metadata.resampling = {.interpolation = Interpolation::bilinear, .arithmetic = kPaddleArithmetic};
  const Value* steps = parent.find(key);
  if (steps == nullptr || steps->kind() != Value::Kind::list)
    parent.refuse(fmt::format("expected a list of steps under {}", key));
  for (const Value& step : steps->items()) {
    if (step.keys().empty()) parent.refuse(fmt::format("{}: expected a step's name and its settings", key));
    const bool is_typed = step.find("type") != nullptr;
    const std::string name = is_typed ? Config(parent.name(), step).text("type") : step.keys()[0];
    follow(name, Config(fmt::format("{}: {}", parent.name(), name), is_typed ? step : step.items()[0]), metadata);
  }
}

void read_postprocess(const Config& config, Metadata& metadata) {
  const Config step = config["PostProcess"];
  const std::string name = step.text("name");
  if (name == "DBPostProcess") {
    if (step.text("box_type", "quad") != "quad") step.refuse("Tercel finds only boxes with four corners");
    TextRules& rules = metadata.text_rules;
    rules.thresh = static_cast<float>(step.number("thresh", 0, 1, rules.thresh));
    rules.box_thresh = static_cast<float>(step.number("box_thresh", 0, 1, rules.box_thresh));
    rules.unclip_ratio = static_cast<float>(step.number("unclip_ratio", 0, limits::kUnclipRatio, rules.unclip_ratio));
    rules.max_candidates = static_cast<int>(step.number("max_candidates", 1, limits::kClasses, rules.max_candidates));
    rules.use_dilation = step.flag("use_dilation", false);
  } else if (name == "CTCLabelDecode") {
    if (step.find("character_dict") != nullptr) metadata.dictionary = step.texts("character_dict");
  } else if (metadata.task == Task::classify && is_one_of(name, {"", "ClsPostProcess", "Topk"})) {
    for (const Config& holder : {config["Global"], step, step["Topk"], step["MultiLabelThreshOutput"]}) {
      if (holder.find("label_list") != nullptr) metadata.names = holder.texts("label_list");
    }
  } else {
    step.refuse(fmt::format("Tercel does not follow '{}'", name));
  }
}

}  // namespace

void read_transforms(const Config& config, Metadata& metadata) {
  metadata.names = config.texts("label_list");
  if (config.find("Deploy") != nullptr) {
    follow_all(config["Deploy"], "transforms", Task::semantic, metadata);
  } else if (config.find("Preprocess") != nullptr) {
    follow_all(config, "Preprocess", Task::detect, metadata);
    if (config.find("draw_threshold") != nullptr) metadata.conf = config.number("draw_threshold", 0, 1, 0);
  } else if (config.find("PreProcess") != nullptr) {
    follow_all(config["PreProcess"], "transform_ops", Task::classify, metadata);
    read_postprocess(config, metadata);
  } else {
    config.refuse("it does not say how a picture is prepared, so this is not a model for a task that Tercel runs");
  }
}

void set_text_detector(Fit fit, int side, Metadata& metadata) {
  metadata.task = Task::ocr;
  metadata.fit = fit;
  metadata.imgsz = {side, side};
  metadata.stride = kUsualStride;
  metadata.takes_bgr = true;
  metadata.resampling.arithmetic = kPaddleArithmetic;
}

void set_text_line(Size size, Metadata& metadata) {
  set_text_detector(Fit::line, size.height, metadata);
  metadata.imgsz = size;
  metadata.stride = 1;
  metadata.levels = kSignedLevels;
}

}  // namespace tercel::paddle
