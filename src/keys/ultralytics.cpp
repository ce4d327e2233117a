#include "keys/ultralytics.h"

#include "base/log.h"
#include "base/text.h"
#include "gpu/device.h"
#include "keys/table.h"

namespace tercel {
namespace {

// clang-format off
constexpr Words kTrainingKeys{
    "amp", "angle", "augmentations", "auto_augment", "bgr", "box", "cache", "close_mosaic", "cls", "cls_pw",
    "cls_remap", "copy_paste", "copy_paste_mode", "cos_lr", "cutmix", "degrees", "deterministic", "dfl", "dgrad", "dis",
    "distill_model", "dlam", "dlog", "dropout", "epochs", "erasing", "fliplr", "flipud", "fraction", "freeze", "hsv_h",
    "hsv_s", "hsv_v", "kobj", "lr0", "lrf", "mixup", "momentum", "mosaic", "multi_scale", "nbs", "optimize",
    "optimizer", "patience", "perspective", "pose", "pretrained", "profile", "resume", "rle", "save_period", "scale",
    "seed", "shear", "translate", "val", "warmup_bias_lr", "warmup_epochs", "warmup_momentum", "weight_decay"};
// clang-format on

/// A key of earlier Ultralytics releases.
struct OldKey {
  std::string_view name;
  std::string_view successor;  ///< Empty if it has none.
  /// The successor's value for True and for False. With none given, the value is carried over.
  std::optional<std::array<std::string_view, 2>> values;
};

// Where two lead to one key, the first wins.
constexpr auto kOldKeys = std::to_array<OldKey>({
    {"int8", "quantize", {{"8", "none"}}},
    {"half", "quantize", {{"16", "none"}}},
    {"end2end", "nms", {{"False", "none"}}},
    {"hide_labels", "show_labels", {{"False", "True"}}},
    {"hide_conf", "show_conf", {{"False", "True"}}},
    {"boxes", "show_boxes"},
    {"line_thickness", "line_width"},
    {"save_hybrid"},
    {"crop_fraction"},
    {"label_smoothing"},
    {"keras"},
    {"fl_gamma"},
    {"image_weights"},
    {"min_memory"},
    {"v5loader"},
});

bool succeeds(auto action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require_here(const DeviceName& device) {
  if (device.is_nvidia()) gpu::Device::at(device.gpu_index());
}

bool may_be_misspelt(const std::string& name) {
  std::vector<std::string> names;
  for (const Key& key : keys_of(Mode::predict)) {
    if (key.has(Key::calls)) names.emplace_back(key.name);
  }
  return !did_you_mean(name, names).empty();
}

void read_for_predict(const std::string& name, const Value& value) {
  Settings unused;
  for (const Key& key : keys_for(unused)) {
    if (key.name == name && key.is_in(Mode::predict)) key.field.read(value);
  }
}

}  // namespace

std::vector<std::string> key_names() {
  std::vector<std::string> names{"mode"};
  for (std::size_t mode = 0; mode < kModeNames.size(); ++mode) {
    for (const Key& key : keys_of(static_cast<Mode>(mode))) {
      if (find_key(key.name) == &key) names.emplace_back(key.name);
    }
  }
  names.insert(names.end(), kUnsupportedKeys.begin(), kUnsupportedKeys.end());
  names.insert(names.end(), kTrainingKeys.begin(), kTrainingKeys.end());
  return names;
}

bool is_known_key(std::string_view name) {
  static const std::vector<std::string> names = key_names();
  return std::ranges::count(names, name) > 0 || std::ranges::count(kOldKeys, name, &OldKey::name) > 0;
}

std::vector<std::pair<std::string_view, std::string_view>> old_spellings() {
  std::vector<std::pair<std::string_view, std::string_view>> pairs;
  for (const OldKey& old : kOldKeys) {
    if (!old.successor.empty()) pairs.emplace_back(old.name, old.successor);
  }
  return pairs;
}

void modernise(Arguments& arguments) {
  for (const OldKey& old : kOldKeys) {
    const auto found = arguments.find(old.name);
    if (found == arguments.end()) continue;
    Value value = std::move(arguments.extract(found).mapped());
    if (old.successor.empty()) {
      warn("{} is no longer a key, and has no effect", old.name);
      continue;
    }
    if (old.values && !value.is_none()) {
      const bool on = concerning(old.name, ErrorKind::argument, [&] { return value.boolean(); });
      const std::string_view spelt = (*old.values)[on ? 0 : 1];
      value = spelt == "none" ? Value::none() : Value::scalar(std::string(spelt));
    }
    warn("{} is an old spelling; use {}", old.name, old.successor);
    const auto [successor, is_new] = arguments.try_emplace(std::string(old.successor), value);
    if (!is_new && successor->second.is_none()) successor->second = value;
  }
}

bool is_training_file(const Value& file) {
  const Value* mode = file.find("mode");
  return file.find("epochs") != nullptr || (mode != nullptr && mode->spelling() == "train");
}

bool is_only_for_training(const std::string& name, const Value& value) {
  if (!is_known_key(name)) return !may_be_misspelt(name);
  if (value.is_none()) return false;
  if (name == "device") return !succeeds([&] { require_here(DeviceName::parse(value.text())); });
  if (name == "time") return true;                                 // Hours of training, and not a benchmark's seconds.
  if (name == "format") return value.spelling() == "torchscript";  // Ultralytics' default, which nobody chose.
  const bool is_harmless = name == "batch" || name == "data" || key_has(name, Key::neutral);
  return is_harmless && !succeeds([&] { read_for_predict(name, value); });
}

}  // namespace tercel
