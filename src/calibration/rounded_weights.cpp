#include "calibration/rounded_weights.h"

#include <algorithm>
#include <cmath>

#include <ranges>
#include "base/error.h"

namespace tercel {
namespace {

constexpr float kLargestCode = 127;

/// Neighbouring pixels are much alike, so what counts is the sum of a window's errors. This keeps that within half a
/// step, by rounding the other way those taps that were nearest to it.
void round_window(std::span<const float> weights, float step, std::span<std::int8_t> codes) {
  const auto excess_of = [&](std::size_t tap) { return static_cast<float>(codes[tap]) - weights[tap] / step; };
  float excess = 0;
  for (std::size_t tap = 0; tap < weights.size(); ++tap) {
    codes[tap] = static_cast<std::int8_t>(std::lround(weights[tap] / step));
    excess += excess_of(tap);
  }
  const int direction = excess > 0 ? -1 : 1;
  for (long left = weights.size() > 1 ? std::lround(std::abs(excess)) : 0; left > 0; --left) {
    const auto lean_of = [&](std::size_t tap) {
      return std::abs(codes[tap] + direction) > kLargestCode ? -HUGE_VALF
                                                             : -static_cast<float>(direction) * excess_of(tap);
    };
    const std::size_t tap = std::ranges::max(std::views::iota(std::size_t{0}, weights.size()), {}, lean_of);
    if (lean_of(tap) > 0) codes[tap] = static_cast<std::int8_t>(codes[tap] + direction);
  }
}

}  // namespace

RoundedWeights::RoundedWeights(const Survey::Layer& layer)
    : layer_(layer),
      inputs_(layer.weights.shape()[1 - layer.outputs_axis]),
      taps_(static_cast<std::int64_t>(layer.weights.count()) / inputs_ / layer.outputs()),
      codes_(ElementType::int8, layer.weights.shape()) {
  if (!std::ranges::all_of(layer.weights.elements<const float>(), [](float weight) { return std::isfinite(weight); }))
    fail(ErrorKind::model, "{} has weights that are not finite", layer.node);
  for (std::int64_t output = 0; output < layer.outputs(); ++output) round(output);
}

std::int64_t RoundedWeights::place_of(std::int64_t output, std::int64_t input) const {
  return layer_.outputs_axis == 0 ? (output * inputs_ + input) * taps_ : input * layer_.outputs() + output;
}

void RoundedWeights::round(std::int64_t output) {
  constexpr float kLeastStep = 1e-12F;  // For a channel that training has switched off.
  const auto window = [&](std::int64_t input) {
    return layer_.weights.elements<const float>().subspan(place_of(output, input), taps_);
  };
  float largest = 0;
  for (std::int64_t input = 0; input < inputs_; ++input) {
    for (const float weight : window(input)) largest = std::max(largest, std::abs(weight));
  }
  const float step = steps_.emplace_back(std::max(largest / kLargestCode, kLeastStep));
  for (std::int64_t input = 0; input < inputs_; ++input)
    round_window(window(input), step, codes_.elements<std::int8_t>().subspan(place_of(output, input), taps_));
}

std::vector<float> RoundedWeights::mean_losses(std::span<const double> means,
                                               std::span<const double> rounded_means) const {
  std::vector<float> losses;
  for (std::int64_t output = 0; output < layer_.outputs(); ++output) {
    double loss = 0;
    for (std::int64_t input = 0; input < inputs_; ++input) {
      for (std::int64_t place = place_of(output, input), end = place + taps_; place < end; ++place) {
        loss += layer_.weights.elements<const float>()[place] * means[input] -
                codes_.elements<std::int8_t>()[place] * rounded_means[input] * steps_[output];
      }
    }
    losses.push_back(static_cast<float>(loss));
  }
  return losses;
}

}  // namespace tercel
