#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tasks/results/results.h"

namespace tercel {

void add_probabilities(std::span<const float> scores, Result& result) {
  if (std::ranges::any_of(scores, [](float score) { return std::isnan(score); })) {
    fail(ErrorKind::model, "the model's scores are not numbers");
  }
  result.probabilities.assign(scores.begin(), scores.end());
}

}  // namespace tercel
