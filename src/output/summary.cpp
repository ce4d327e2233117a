#include <fmt/format.h>

#include <map>
#include <vector>

#include "output/text_forms.h"

namespace tercel {

std::string summary(const Result& result, Names names) {
  std::vector<std::string> parts;
  for (const int label : result.top(kTopClasses)) {
    parts.push_back(fmt::format("{} {:.2f}", names[label], result.probabilities[label]));
  }
  std::map<int, int> counts;
  for (const Detection& detection : result.detections) ++counts[detection.label];
  for (const auto& [label, count] : counts) {
    parts.push_back(fmt::format("{} {}{}", count, names[label], count > 1 ? "s" : ""));
  }
  return parts.empty() ? "(no detections)" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace tercel
