#include "formats/pytorch/modules.h"

#include <map>

#include "base/text.h"

namespace tercel {

std::optional<Package> package_of(std::string_view python_module) {
  if (python_module.starts_with("torch.nn")) return Package::torch;
  if (python_module.starts_with("torchvision.")) return Package::torchvision;
  if (python_module.starts_with("yolov5.")) python_module.remove_prefix(python_module.find('.') + 1);
  if (is_one_of(python_module, {"models.common", "models.experimental", "models.yolo"})) return Package::yolov5;
  // Its first releases had one file for all modules. A copy of the package may have another name.
  constexpr std::string_view kFolder = ".nn.modules";
  const std::size_t folder = python_module.find(kFolder);
  if (folder == std::string_view::npos) return std::nullopt;
  const std::string_view file = python_module.substr(folder + kFolder.size());
  if (file.empty() || is_one_of(file, {".activation", ".block", ".conv", ".head", ".transformer"}))
    return Package::ultralytics;
  return std::nullopt;
}

ModuleRule find_module_rule(Package package, std::string_view class_name) {
  static const auto rules = [] {
    std::map<std::pair<Package, std::string_view>, ModuleRule> by_name;
    const auto add = [&](Package owner, std::initializer_list<std::span<const ModuleClass>> families) {
      for (const std::span<const ModuleClass> family : families) {
        for (const ModuleClass& each : family) {
          for (const std::string_view name : each.names) by_name[{owner, name}] = each.rule;
        }
      }
    };
    add(Package::torch, {torch_modules(), torch_activations(), torch_norms(), torch_resampling()});
    add(Package::torchvision, {torchvision_blocks()});
    add(Package::ultralytics, {convolution_blocks(), attention_blocks(), transformer_blocks()});
    add(Package::yolov5, {yolov5_blocks()});
    // Ultralytics took these over unchanged.
    for (const std::string_view name :
         {"Bottleneck", "BottleneckCSP", "C3", "C3Ghost", "C3TR", "C3x", "Conv", "DWConv", "DWConvTranspose2d", "Focus",
          "GhostBottleneck", "GhostConv", "Proto", "SPP", "SPPF", "TransformerBlock"})
      by_name[{Package::yolov5, name}] = by_name.at({Package::ultralytics, name});
    return by_name;
  }();
  const auto found = rules.find({package, class_name});
  return found == rules.end() ? nullptr : found->second;
}

Exprs chained(Exprs maps, const std::vector<Part>& modules) {
  for (const Part& module : modules) maps.push_back(module(maps.back()));
  return maps;
}

}  // namespace tercel
