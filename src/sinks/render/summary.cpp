#include <fmt/format.h>

#include <map>
#include <vector>

#include "sinks/render/pixel_maps.h"
#include "sinks/render/text_forms.h"

namespace tercel {

std::string summary(const Result& result, Names names) {
  if (!result.embedding.empty()) return fmt::format("an embedding of {} values", result.embedding.size());
  if (!result.depth.empty()) {
    const auto [nearest, farthest] = value_range(result.depth);
    return fmt::format("depth {:.2f}-{:.2f}m", nearest, farthest);
  }
  std::vector<std::string> parts;
  for (const auto& [label, share] : largest_shares(result.semantic))
    parts.push_back(fmt::format("{} {:.0f}%", names[label], 100 * share));
  for (const int label : result.top(kTopClasses)) {
    parts.push_back(fmt::format("{} {:.2f}", names[label], result.probabilities[label]));
  }
  std::map<int, int> counts;
  for (const Detection& detection : result.detections) {
    if (detection.text) {
      parts.push_back(fmt::format("\"{}\"", *detection.text));
    } else {
      ++counts[detection.label];
    }
  }
  for (const auto& [label, count] : counts) {
    parts.push_back(fmt::format("{} {}{}", count, names[label], count > 1 ? "s" : ""));
  }
  return parts.empty() ? "(no detections)" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string speed_line(const Speed& mean) {
  return fmt::format("Speed: {:.1f}ms preprocess, {:.1f}ms inference, {:.1f}ms postprocess per image", mean.preprocess,
                     mean.inference, mean.postprocess);
}

}  // namespace tercel
