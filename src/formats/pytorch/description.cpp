#include "formats/pytorch/description.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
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
    if (object.kind == Object::Kind::text) return Value::scalar(std::string(object.text));
    if (object.kind == Object::Kind::integer) return Value::scalar(std::to_string(object.integer));
    if (object.kind == Object::Kind::real) return Value::scalar(fmt::format("{}", object.real));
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

std::vector<float> numbers_in(TorchFile& file, const Object& object) {
  std::vector<float> numbers;
  if (TorchFile::is_tensor(object)) {
    const Tensor tensor = file.tensor(object);
    numbers.assign(tensor.elements<const float>().begin(), tensor.elements<const float>().end());
  }
  for (const Object* item : object.items) {
    constexpr double kLargest = 1e9;
    numbers.push_back(
        static_cast<float>(std::clamp(item->real + static_cast<double>(item->integer), -kLargest, kLargest)));
  }
  return numbers;
}

}  // namespace

Metadata describe_checkpoint(const Object& root, const Part& model) {
  const Object& yaml = model.attribute("yaml");
  Settings settings;
  Value map = Value::map();
  map.append("names", settings.convert(model.attribute("names")));
  map.append("kpt_names", settings.convert(model.attribute("kpt_names")));
  map.append("imgsz", settings.convert(first_given({&root["train_args"]["imgsz"], &model.attribute("args")["imgsz"]})));
  map.append("channels", settings.convert(first_given({&yaml["channels"], &yaml["ch"]})));
  map.append("license", settings.convert(root["license"]));
  Metadata metadata = read_metadata(map);

  float stride = 32;
  if (TorchFile::is_tensor(model.attribute("stride"))) {
    const Tensor strides = model.tensor("stride");
    for (const float each : strides.elements<const float>()) stride = std::max(stride, each);
  }
  if (stride > limits::kInputSide) fail(ErrorKind::model, "its stride is {}", stride);
  metadata.stride = static_cast<int>(stride);
  return metadata;
}

Expr apply_transforms(TorchFile& file, const Part& model, const Expr& input, Metadata& metadata) {
  constexpr std::size_t kMostTransforms = 16;
  const std::vector<const Object*>& transforms = model.attribute("transforms")["transforms"].items;
  Expr x = input;
  for (const Object* transform : std::span(transforms).first(std::min(transforms.size(), kMostTransforms))) {
    if (transform->class_name() == "Resize" && (*transform)["interpolation"].argument(0).text == "bicubic") {
      metadata.resampling.interpolation = Interpolation::bicubic;
    }
    if (transform->class_name() == "Normalize") {
      const std::vector<float> mean = numbers_in(file, (*transform)["mean"]);
      x = normalized(x, mean, numbers_in(file, (*transform)["std"]));
    }
  }
  return x;
}

}  // namespace tercel
