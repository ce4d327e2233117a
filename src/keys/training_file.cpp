#include "keys/training_file.h"

#include "backends/registry.h"
#include "base/text.h"
#include "gpu/device.h"
#include "keys/keys.h"

namespace tercel {
namespace {

bool is_device_here(const Value& value) {
  try {
    const CompileOptions options{parse_device(value.text())};
    if (options.is_on_nvidia()) gpu::Device::at(options.gpu_index());
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool may_be_misspelt(const std::string& key) {
  const std::vector<std::string_view> words = split(kCallKeys, ' ');
  return !did_you_mean(key, std::vector<std::string>(words.begin(), words.end())).empty();
}

}  // namespace

bool is_training_file(const Value& file) {
  const Value* mode = file.find("mode");
  return file.find("epochs") != nullptr || (mode != nullptr && mode->spelling() == "train");
}

bool is_only_for_training(const std::string& key, const Value& value, bool is_known_key) {
  if (!is_known_key) return !may_be_misspelt(key);
  if (value.is_none()) return false;
  if (key == "device") return !is_device_here(value);
  if (key == "time") return true;                                 // Hours of training, and not a benchmark's seconds.
  if (key == "format") return value.spelling() == "torchscript";  // Ultralytics' default, which nobody chose.
  return (key == "batch" || key == "data" || is_one_of(key, kFreeKeys)) && !predict_takes(key, value);
}

}  // namespace tercel
