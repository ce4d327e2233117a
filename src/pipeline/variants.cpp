#include "pipeline/variants.h"

#include "passes/passes.h"

namespace tercel {

ModelFile Variants::changed(const Variant& variant) const {
  constexpr int kChannelsShown = 32;
  GraphModel graph = *file_.graph;
  std::vector<std::string> all;
  for (const Layer& layer : file_.layers) all.push_back(layer.value);
  std::vector<std::string> embedded;
  for (const int layer : variant.embed) embedded.push_back(all.at(layer));

  if (variant.augment) augment(graph, file_.levels, file_.metadata.stride.value_or(Recipe().stride));
  if (variant.visualize) expose_layers(graph, all, kChannelsShown);
  if (!embedded.empty()) embed_layers(graph, embedded, variant.visualize ? all.size() : 0);
  return {.format = file_.format, .graph = std::make_shared<GraphModel>(std::move(graph))};
}

std::shared_ptr<const Executable> Variants::get(const Variant& variant) const {
  constexpr std::size_t kMostKept = 4;
  const std::scoped_lock lock(mutex_);
  if (const auto found = compiled_.find(variant); found != compiled_.end()) return found->second;
  if (compiled_.size() == kMostKept) compiled_.erase(compiled_.begin());  // A call that uses it holds it too.
  return compiled_[variant] = std::make_shared<Executable>(changed(variant), backend_, options_);
}

}  // namespace tercel
