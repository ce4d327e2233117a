#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tasks/recognise.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// A lone logit is that of one class against the rest.
void to_probabilities(std::vector<float>& logits) {
  const bool is_lone = logits.size() == 1;
  const double highest = std::max(std::ranges::max(logits), is_lone ? 0 : logits.front());
  double sum = is_lone ? std::exp(-highest) : 0;
  for (const float logit : logits) sum += std::exp(logit - highest);
  for (float& logit : logits) logit = static_cast<float>(std::exp(logit - highest) / sum);
}

}  // namespace

void add_probabilities(std::span<const float> scores, bool are_logits, Result& result) {
  result.probabilities.assign(scores.begin(), scores.end());
  if (are_logits) to_probabilities(result.probabilities);
  if (std::ranges::any_of(result.probabilities, [](float score) { return std::isnan(score); }))
    fail(ErrorKind::model, "the model's scores are not numbers");
  if (!std::ranges::all_of(result.probabilities, could_be_probability))
    fail(ErrorKind::model, "the model's scores are not probabilities. Export it with a softmax at its end");
}

}  // namespace tercel
