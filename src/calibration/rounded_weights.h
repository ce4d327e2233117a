#pragma once

#include <vector>

#include "calibration/survey.h"

namespace tercel {

/// A layer's weights as signed bytes, with a step for each output.
class RoundedWeights {
 public:
  explicit RoundedWeights(const Survey::Layer& layer);

  /// In the shape of the weights.
  const Tensor& codes() const { return codes_; }
  const std::vector<float>& steps() const { return steps_; }

  /// What each output loses on average, where the input's channels have these means before and after their rounding.
  std::vector<float> mean_losses(std::span<const double> means, std::span<const double> rounded_means) const;

 private:
  /// Where the taps that join an input to an output start.
  std::int64_t place_of(std::int64_t output, std::int64_t input) const;
  void round(std::int64_t output);

  const Survey::Layer& layer_;
  std::int64_t inputs_;
  std::int64_t taps_;
  Tensor codes_;
  std::vector<float> steps_;
};

}  // namespace tercel
