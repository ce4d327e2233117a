#include "formats/exported_metadata.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "formats/metadata.h"

namespace tercel {
namespace {

/// A key that spells a number stands for that number.
using Json = nlohmann::ordered_json;

Json sides_of(Size size) { return {size.height, size.width}; }

Json preprocess_of(const Metadata& metadata) {
  const Resampling& resampling = metadata.resampling;
  const Resampling usual;
  if (metadata.lacks_recipe) return {{"unknown", true}};
  Json map = Json::object();
  if (metadata.fit) map["fit"] = kFitNames.at(static_cast<std::size_t>(*metadata.fit));
  if (resampling.interpolation)
    map["interpolation"] = kInterpolationNames.at(static_cast<std::size_t>(*resampling.interpolation));
  if (resampling.arithmetic != usual.arithmetic)
    map["library"] = kLibraryNames.at(std::ranges::find(kLibraries, resampling.arithmetic) - kLibraries.begin());
  if (metadata.takes_bgr) map["bgr"] = true;
  if (metadata.levels != Levels()) {
    map["mean"] = metadata.levels.mean;
    map["std"] = metadata.levels.deviation;
  }
  if (resampling.crop_fraction != usual.crop_fraction) map["crop_fraction"] = resampling.crop_fraction;
  if (resampling.longest_ratio != usual.longest_ratio) map["longest_ratio"] = resampling.longest_ratio;
  if (resampling.filter) map["filter"] = kFilterNames.at(static_cast<std::size_t>(*resampling.filter));
  if (resampling.before_crop) map["before_crop"] = sides_of(*resampling.before_crop);
  return map;
}

Json transforms_of(const Transforms& transforms) {
  Json map = preprocess_of({.fit = transforms.fit, .resampling = transforms.resampling, .levels = transforms.levels});
  map["size"] = sides_of(transforms.size);
  if (transforms.only_at) map["only_at"] = sides_of(*transforms.only_at);
  return map;
}

Json postprocess_of(const Metadata& metadata) {
  const TextRules& rules = metadata.text_rules;
  Json map = Json::object();
  if (metadata.task == Task::ocr && metadata.fit != Fit::line) {
    map = {{"thresh", rules.thresh},
           {"box_thresh", rules.box_thresh},
           {"unclip_ratio", rules.unclip_ratio},
           {"use_dilation", rules.use_dilation},
           {"max_candidates", rules.max_candidates},
           {"line_conf", rules.line_conf},
           {"keeps_size", rules.keeps_size}};
  }
  if (metadata.conf) map["conf"] = *metadata.conf;
  return map;
}

Json keys_of(const Metadata& metadata, const ExportRecord& record) {
  Json map{{"description", record.description}};
  if (!metadata.license.empty()) map["license"] = metadata.license;
  if (metadata.stride) map["stride"] = *metadata.stride;
  if (metadata.task) map["task"] = to_string(*metadata.task);
  if (!metadata.head.empty()) map["head"] = metadata.head;
  map["batch"] = record.batch;
  if (metadata.imgsz) map["imgsz"] = sides_of(*metadata.imgsz);

  Json::object_t names;  // Appended to as the list that it is: a search for each key would take quadratic time.
  for (const std::string& name : metadata.names) names.Container::emplace_back(std::to_string(names.size()), name);
  if (!names.empty()) map["names"] = std::move(names);

  Json nms = metadata.end2end ? Json(false) : Json();
  if (metadata.holds_nms) nms = true;
  map["args"] = {{"batch", record.batch},
                 {"quantize", record.quantize == 32 ? Json() : Json(record.quantize)},
                 {"nms", nms},
                 {"dynamic", record.dynamic}};
  if (metadata.channels) map["channels"] = *metadata.channels;
  map["end2end"] = metadata.end2end;
  if (record.dla_core) map["dla"] = *record.dla_core;
  if (metadata.keypoints) map["kpt_shape"] = {metadata.keypoints->count, metadata.keypoints->values};
  for (const auto& [label, list] : metadata.keypoint_names) map["kpt_names"][std::to_string(label)] = list;
  if (const Json preprocess = preprocess_of(metadata); !preprocess.empty()) map["preprocess"] = preprocess;
  if (metadata.transforms) map["transforms"] = transforms_of(*metadata.transforms);
  // A checkpoint's head would otherwise make it pass for a model with the usual transforms.
  if (!metadata.obstacle.empty() && !metadata.head.empty()) map["transforms"]["obstacle"] = metadata.obstacle;
  if (const Json postprocess = postprocess_of(metadata); !postprocess.empty()) map["postprocess"] = postprocess;
  if (!metadata.dictionary.empty()) map["character"] = fmt::format("{}", fmt::join(metadata.dictionary, "\n"));
  return map;
}

/// JSON's strings and numbers are also Python's.
std::string as_literal(const Json& value) {
  if (value.is_null()) return "None";
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (!value.is_structured()) return dumped(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    const std::string key = parse_number<int>(item.key()) ? item.key() : as_literal(item.key());
    parts.push_back((value.is_object() ? key + ": " : "") + as_literal(item.value()));
  }
  return fmt::format(fmt::runtime(value.is_object() ? "{{{}}}" : "[{}]"), fmt::join(parts, ", "));
}

void emit(const Json& value, YAML::Emitter& out) {
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& item : value.items()) emit(item.value(), out << YAML::Key << item.key() << YAML::Value);
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::Flow << YAML::BeginSeq;
    for (const Json& item : value) emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    out << YAML::DoubleQuoted << value.get<std::string>();  // So that a class named "no" or "007" stays text.
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

}  // namespace

Properties metadata_properties(const Metadata& metadata, const ExportRecord& record) {
  Properties properties;
  const Json keys = keys_of(metadata, record);
  for (const auto& item : keys.items()) {
    const Json& value = item.value();
    properties.emplace_back(item.key(),
                            value.is_string() ? Json::parse(as_literal(value)).get<std::string>() : as_literal(value));
  }
  return properties;
}

std::string metadata_json(const Metadata& metadata, const ExportRecord& record) {
  return keys_of(metadata, record).dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string metadata_yaml(const Metadata& metadata, const ExportRecord& record) {
  YAML::Emitter out;
  emit(keys_of(metadata, record), out);
  return std::string(out.c_str()) + '\n';
}

}  // namespace tercel
