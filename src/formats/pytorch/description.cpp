#include "formats/pytorch/description.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "formats/family.h"
#include "formats/metadata.h"

namespace tercel {
namespace {

using pickle::Object;

/// Copies settings out of a pickle, whose objects can be shared so often that a copy would never end.
class Settings {
 public:
  Value convert(const Object& object, int depth = 0) {
    text_bytes_ += object.text.size();
    limits::kValues.check(++values_, "its description");
    limits::kUnpackedBytes.check(text_bytes_, "its description");
    limits::kNesting.check(depth, "its description");
    // Scalars are spelled as Python's `str` spells them, since any of them can be the name of a class.
    if (object.is_none()) return Value::none("None");
    if (object.kind == Object::Kind::text || (object.kind == Object::Kind::integer && !object.text.empty()))
      return Value::scalar(std::string(object.text));
    if (object.kind == Object::Kind::integer) return Value::scalar(std::to_string(object.integer));
    if (object.kind == Object::Kind::real) return Value::scalar(fmt::format("{:#}", object.real));
    if (object.items.empty() && object.entries.empty()) return Value::none();

    Value container = object.entries.empty() ? Value::list() : Value::map();
    for (const auto& [key, value] : object.entries)
      container.append(convert(*key, depth + 1).text(), convert(*value, depth + 1));
    if (!object.entries.empty()) return container;
    for (const Object* item : object.items) container.append(convert(*item, depth + 1));
    return container;
  }

 private:
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

const Object& first_given(std::initializer_list<const Object*> choices) {
  const auto* found = std::ranges::find_if_not(choices, &Object::is_none);
  return found == choices.end() ? **choices.begin() : **found;
}

/// The first releases kept their arguments in OmegaConf's wrappers until training ended. YOLOv5 has `opt`.
const Object& training_argument(const Object& root, std::string_view key) {
  const Object& arguments = root["train_args"];
  return first_given({&arguments[key], &arguments["_content"][key]["_val"], &root["opt"][key]});
}

/// Of a string, or of a `pathlib` path, which is pickled as its parts. Empty for anything else.
std::string path_in(const Object& object) {
  if (object.kind == Object::Kind::text) return std::string(object.text);
  if (!object.class_module().starts_with("pathlib")) return {};
  constexpr std::size_t kLongest = 4096;
  fs::path path;
  for (const Object* part : object.arguments->items) {
    if (path.native().size() + part->text.size() > kLongest) return {};
    path /= part->text;
  }
  return path.string();
}

}  // namespace

Value to_value(const Object& setting) { return Settings().convert(setting); }

Metadata describe_checkpoint(const Object& root, const Part& model) {
  const Object& yaml = model.attribute("yaml");
  Settings settings;
  Value map = Value::map();
  map.append("names", settings.convert(model.attribute("names")));
  map.append("kpt_names", settings.convert(model.attribute("kpt_names")));
  map.append("imgsz", settings.convert(training_argument(root, "imgsz")));
  map.append("channels", settings.convert(first_given({&yaml["channels"], &yaml["ch"]})));
  map.append("license", settings.convert(root["license"]));
  Metadata metadata = read_metadata(map);
  metadata.data = path_in(training_argument(root, "data"));
  metadata.single_cls = training_argument(root, "single_cls").integer != 0;

  float stride = 32;
  if (TorchFile::is_tensor(model.attribute("stride"))) {
    const Tensor strides = model.tensor("stride");
    for (const float each : strides.elements<const float>()) stride = std::max(stride, each);
  }
  if (stride > limits::kInputSide) fail(ErrorKind::model, "its stride is {}", stride);
  metadata.stride = static_cast<int>(stride);
  return metadata;
}

void add_yolov5_recipe(Metadata& metadata) {
  if (metadata.task != Task::classify) {
    metadata.head = kObjectnessHead;
    metadata.resampling.arithmetic = kYolov5Arithmetic;
    return;
  }
  metadata.fit = Fit::square_crop;
  metadata.levels = kImageNetLevels;
  metadata.imgsz = metadata.imgsz.value_or(Size{224, 224});
  metadata.stride = 1;
}

}  // namespace tercel
