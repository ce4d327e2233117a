#include "formats/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/synsets.h"
#include "spec/task.h"

namespace tercel {
namespace {

Value unpacked(const Value& value) { return value.kind() == Value::Kind::scalar ? parse_literal(value.text()) : value; }

bool is_utf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string read_name(const Value& value, std::size_t label) {
  if (value.is_none() && !value.has_text()) return "None";  // As Python prints it.
  return concerning(fmt::format("class {}", label), ErrorKind::argument, [&] {
    if (!is_utf8(value.text())) fail(ErrorKind::argument, "its name is not UTF-8 text; save the file as UTF-8");
    return value.text();
  });
}

std::vector<std::string> read_names(const Value& packed) {
  const Value names = unpacked(packed);
  const bool is_map = names.kind() == Value::Kind::map;
  if (!is_map && names.kind() != Value::Kind::list && !names.is_none()) {
    fail(ErrorKind::argument, "expected a list, or a map from index to name");
  }

  const std::size_t count = names.items().size();
  std::vector<std::string> by_label(count);
  std::vector<bool> seen(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t label = is_map ? Value::scalar(names.keys()[i]).integer(0, limits::kClasses) : i;
    if (label >= count || seen[label]) {
      fail(ErrorKind::argument, "{} classes must have the indices 0 to {}, once each, but there is {} {}", count,
           count - 1, label >= count ? "index" : "a second", label);
    }
    seen[label] = true;
    by_label[label] = read_name(names.items()[i], label);
  }
  translate_synsets(by_label);
  return by_label;
}

std::array<float, 3> read_levels(const Value& list, double lowest) {
  constexpr double kLargest = 1e12;
  if (list.items().size() != 3) fail(ErrorKind::argument, "expected three numbers");
  const auto level = [&](std::size_t channel) {
    return static_cast<float>(list.items()[channel].number(lowest, kLargest));
  };
  return {level(0), level(1), level(2)};
}

void read_text_rules(const Value& map, TextRules& rules) {
  const auto read_number = [&](std::string_view key, float highest, float& number) {
    read_key(map, key, [&](const Value& value) { number = static_cast<float>(value.number(0, highest)); });
  };
  read_number("thresh", 1, rules.thresh);
  read_number("box_thresh", 1, rules.box_thresh);
  read_number("unclip_ratio", limits::kUnclipRatio, rules.unclip_ratio);
  read_number("line_conf", 1, rules.line_conf);
  read_key(map, "use_dilation", [&](const Value& value) { rules.use_dilation = value.boolean(); });
  read_key(map, "max_candidates",
           [&](const Value& value) { rules.max_candidates = value.integer(1, limits::kClasses); });
  read_key(map, "keeps_size", [&](const Value& value) { rules.keeps_size = value.boolean(); });
}

void read_transforms(const Value& map, Metadata& metadata) {
  read_key(map, "obstacle", [&](const Value& value) { metadata.obstacle = value.text(); });
  read_key(map, "size", [&](const Value& size) {
    Metadata own;
    read_preprocess(map, own);
    Transforms transforms{.fit = own.fit.value_or(Fit::center_crop),
                          .size = size.size(limits::kInputSide),
                          .resampling = own.resampling,
                          .levels = own.levels};
    read_key(map, "only_at", [&](const Value& value) { transforms.only_at = value.size(limits::kInputSide); });
    metadata.transforms = transforms;
  });
}

/// Only exports need them, so those of another form are passed over.
std::map<int, std::vector<std::string>> read_keypoint_names(const Value& map) {
  std::map<int, std::vector<std::string>> by_label;
  for (std::size_t i = 0; i < map.keys().size(); ++i) {
    const std::optional<int> label = parse_number<int>(map.keys()[i]);
    for (const Value& name : map.items()[i].items()) {
      if (label && name.kind() == Value::Kind::scalar) by_label[*label].push_back(name.text());
    }
  }
  return by_label;
}

}  // namespace

Levels levels_of(std::span<const float> mean, std::span<const float> deviation) {
  const auto in_bytes = [](std::span<const float> values) {
    if (values.size() != 1 && values.size() != 3)
      fail(ErrorKind::model, "its mean and deviation are not of three channels");
    return std::array{values.front() * 255, values[values.size() / 2] * 255, values.back() * 255};
  };
  if (std::ranges::count(deviation, 0) > 0) fail(ErrorKind::model, "its deviation holds a 0");
  return {in_bytes(mean), in_bytes(deviation)};
}

std::vector<std::string> preprocess_fields() {
  return {"fit", "interpolation", "library",       "bgr",    "mean",
          "std", "crop_fraction", "longest_ratio", "filter", "before_crop"};
}

void read_preprocess(const Value& map, Metadata& metadata) {
  Resampling& resampling = metadata.resampling;
  read_key(map, "fit", [&](const Value& value) { metadata.fit = static_cast<Fit>(value.choice(kFitNames)); });
  read_key(map, "interpolation", [&](const Value& value) {
    resampling.interpolation = static_cast<Interpolation>(value.choice(kInterpolationNames));
  });
  read_key(map, "library",
           [&](const Value& value) { resampling.arithmetic = kLibraries.at(value.choice(kLibraryNames)); });
  read_key(map, "unknown", [&](const Value& value) { metadata.lacks_recipe = value.boolean(); });
  read_key(map, "bgr", [&](const Value& value) { metadata.takes_bgr = value.boolean(); });
  read_key(map, "mean", [&](const Value& value) { metadata.levels.mean = read_levels(value, -1e12); });
  read_key(map, "std", [&](const Value& value) { metadata.levels.deviation = read_levels(value, 1e-12); });
  read_key(map, "crop_fraction", [&](const Value& value) { resampling.crop_fraction = value.number(0.1, 1); });
  read_key(map, "longest_ratio", [&](const Value& value) { resampling.longest_ratio = value.number(1, 16); });
  read_key(map, "filter",
           [&](const Value& value) { resampling.filter = static_cast<Filter>(value.choice(kFilterNames)); });
  read_key(map, "before_crop", [&](const Value& value) { resampling.before_crop = value.size(limits::kInputSide); });
}

Metadata read_metadata(const Value& map) {
  Metadata metadata;
  try {
    read_key(map, "task", [&](const Value& value) { metadata.task = parse_task(value.text()); });
    read_key(map, "names", [&](const Value& value) { metadata.names = read_names(value); });
    read_key(map, "stride", [&](const Value& value) { metadata.stride = value.integer(1, limits::kInputSide); });
    read_key(map, "imgsz", [&](const Value& value) { metadata.imgsz = value.size(limits::kInputSide); });
    read_key(map, "kpt_shape", [&](const Value& value) { metadata.keypoints = read_keypoint_shape(value); });
    read_key(map, "head", [&](const Value& value) { metadata.head = value.text(); });
    read_key(map, "channels", [&](const Value& value) { metadata.channels = value.integer(1, limits::kInputSide); });
    read_key(map, "batch", [&](const Value& value) { metadata.batch = value.integer(1, limits::kBatch); });
    read_key(map, "end2end", [&](const Value& value) { metadata.end2end = value.boolean(); });
    read_key(map, "preprocess", [&](const Value& value) { read_preprocess(unpacked(value), metadata); });
    read_key(map, "transforms", [&](const Value& value) { read_transforms(unpacked(value), metadata); });
    read_key(map, "postprocess", [&](const Value& packed) {
      const Value rules = unpacked(packed);
      read_key(rules, "conf", [&](const Value& value) { metadata.conf = value.number(0, 1); });
      read_text_rules(rules, metadata.text_rules);
    });
    read_key(map, "character", [&](const Value& value) { metadata.dictionary = lines_of(value.text()); });
    read_key(map, "kpt_names",
             [&](const Value& value) { metadata.keypoint_names = read_keypoint_names(unpacked(value)); });
    read_key(map, "license",
             [&](const Value& value) { metadata.license = value.kind() == Value::Kind::scalar ? value.text() : ""; });
    read_key(map, "description", [&](const Value& value) { metadata.description = value.spelling(); });
    read_key(map, "args", [&](const Value& value) {
      const Value arguments = unpacked(value);
      read_key(arguments, "nms", [&](const Value& nms) { metadata.holds_nms = nms.boolean(); });
      read_key(arguments, "dynamic", [&](const Value& dynamic) { metadata.is_dynamic = dynamic.boolean(); });
    });
  } catch (const Error& error) {
    fail(kind_in_model(error), "metadata: {}", error.what());
  }
  return metadata;
}

Metadata parse_metadata(std::string_view text, Value (*parse)(std::string_view)) {
  try {
    return read_metadata(parse(text));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::argument) throw;
    fail(ErrorKind::model, "metadata: {}", error.what());
  }
}

Metadata read_metadata_file(const std::optional<fs::path>& yaml) {
  if (!yaml) return {};
  return read_metadata(
      concerning(kMetadataFile, ErrorKind::model, [&] { return read_yaml_map(*yaml, ErrorKind::model); }));
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  for (std::string_view line : split_lines(text)) {
    if (const auto last = line.find_last_not_of(" \t"); last != std::string_view::npos) line = line.substr(0, last + 1);
    if (std::cmp_equal(lines.size(), limits::kClasses))
      fail(ErrorKind::limit, "it has more than {} lines", limits::kClasses);
    lines.emplace_back(line);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::vector<std::string> read_lines(const fs::path& file, ErrorKind kind) {
  if (!fs::exists(file)) refuse_missing(file, kind);
  const std::string text = read_text(file, kind);
  if (!is_utf8(text)) fail(kind, "this is not UTF-8 text; save it as UTF-8");
  std::vector<std::string> lines = lines_of(text);
  if (lines.empty()) fail(kind, "the file is empty");
  return lines;
}

KeypointShape read_keypoint_shape(const Value& value) {
  const std::vector<int> shape = value.integers(1, limits::kClasses);
  if (shape.size() != 2 || shape[1] < 2 || shape[1] > 3) fail(ErrorKind::argument, "expected [count, 2 or 3]");
  return {shape[0], shape[1]};
}

std::vector<std::string> read_dataset_names(const Value& dataset) {
  std::vector<std::string> names;
  read_key(dataset, "names", [&](const Value& value) { names = read_names(value); });
  read_key(dataset, "nc", [&](const Value& value) {
    const std::size_t count = value.integer(1, limits::kClasses);
    if (!names.empty() && names.size() != count) {
      fail(ErrorKind::argument, "it is {}, but there are {} names", count, names.size());
    }
    while (names.size() < count) names.push_back(fmt::format("class_{}", names.size()));
  });
  if (names.empty()) fail(ErrorKind::argument, "it has neither 'names' nor 'nc'");
  return names;
}

std::vector<std::string> read_dataset_names(const fs::path& yaml) {
  return concerning(yaml.string(), ErrorKind::argument,
                    [&] { return read_dataset_names(read_yaml_map(yaml, ErrorKind::argument)); });
}

}  // namespace tercel
