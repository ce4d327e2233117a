#include "pipeline/variants.h"

namespace tercel {

Attempt<Variants::Shared> Variants::make(const Variant& variant) const {
  if (variant.free != FreeAxes()) {
    const Attempt<ModelFile> freed = make_free(file_, variant.free);
    if (!freed.value) return {.reason = freed.reason};
    return {std::make_shared<Runner>(*freed.value, metadata_, settings_, true)};
  }

  constexpr int kChannelsShown = 32;
  GraphModel graph = *file_.graph;
  std::vector<std::string> all;
  all.reserve(file_.layers.size());
  for (const Layer& layer : file_.layers) all.push_back(layer.value);
  std::vector<std::string> embedded;
  embedded.reserve(variant.embed.size());
  for (const int layer : variant.embed) embedded.push_back(all.at(layer));

  if (variant.augment) augment(graph, file_.levels, metadata_.stride.value_or(Recipe().stride));
  if (variant.visualize) expose_layers(graph, all, kChannelsShown);
  if (!embedded.empty()) embed_layers(graph, embedded, variant.visualize ? all.size() : 0);
  return {std::make_shared<Runner>(file_.with_graph(std::move(graph)), metadata_, settings_, false)};
}

Attempt<Variants::Shared> Variants::get(const Variant& variant) const {
  constexpr std::size_t kMostKept = 4;
  const std::scoped_lock lock(mutex_);
  if (const auto found = made_.find(variant); found != made_.end()) return found->second;
  if (made_.size() == kMostKept) made_.erase(made_.begin());  // A call that uses it holds it too.
  return made_.emplace(variant, make(variant)).first->second;
}

}  // namespace tercel
