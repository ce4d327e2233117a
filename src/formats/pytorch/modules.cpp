#include "formats/pytorch/modules.h"

#include <unordered_map>

#include "base/text.h"

namespace tercel {

ModuleRule find_module_rule(std::string_view class_name) {
  static const auto rules = [] {
    std::unordered_map<std::string_view, ModuleRule> by_name;
    for (const std::span<const ModuleClass> family : {torch_modules(), convolution_blocks(), attention_blocks()}) {
      for (const ModuleClass& each : family) {
        for (const std::string_view name : split(each.names, ' ')) by_name.emplace(name, each.rule);
      }
    }
    return by_name;
  }();
  const auto found = rules.find(class_name);
  return found == rules.end() ? nullptr : found->second;
}

Exprs chained(Exprs maps, const std::vector<Part>& modules) {
  for (const Part& module : modules) maps.push_back(module(maps.back()));
  return maps;
}

}  // namespace tercel
