#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <utility>
#include "tercel/options.h"
#include "tercel/result.h"

namespace tercel {

/// Some numbers, summed up.
struct Spread {
  std::size_t count = 0;
  double sum = 0;
  double largest = 0;

  void add(double value) { *this += {1, value, value}; }
  double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
  Spread& operator+=(const Spread& other) {
    return *this = {count + other.count, sum + other.sum, std::max(largest, other.largest)};
  }
};

/// How far one model's results are from another's, on the same pictures.
struct Drift {
  /// From 0 to 1, for each detection that either model is sure of, or for each picture of a task without detections.
  Spread difference;

  std::size_t pictures = 0;
  std::size_t lost = 0;  ///< Detections of the first model that have no twin.
  std::size_t added = 0;
  std::size_t changed = 0;  ///< Pictures with another best class, or lines with another text.
  // For each pair of twins.
  Spread score;           ///< The size of its shift.
  double score_gain = 0;  ///< The shifts with their signs, summed.
  Spread overlap_loss;    ///< 1 less the IoU.
  Spread position;        ///< Pixels that its farthest edge has moved.
  Spread mask_loss;
  Spread keypoints;  ///< Pixels, for each that the first model is sure of.

  std::size_t matched() const { return score.count; }
  Drift& operator+=(const Drift& other);
};

/// Holds results against each other.
class DriftMeter {
 public:
  /// A detection counts if it scores above `conf` in either model. Classes go by name, if the two have one in common.
  DriftMeter(float conf, const std::vector<std::string>& first_names, const std::vector<std::string>& second_names);

  /// What both should predict with, so that a detection which has only sunk below `conf` is still found.
  float search_conf() const { return conf_ / 4; }

  Drift between(const Result& first, const Result& second) const;

 private:
  void add_detections(const Result& first, const Result& second, Drift& drift) const;
  int in_first(int label) const { return std::cmp_less(label, labels_.size()) ? labels_[label] : label; }

  float conf_;
  std::vector<int> labels_;  // The first model's, by the second's. Empty if they go by number.
};

/// Sentences for the console.
std::vector<std::string> describe(const Drift& drift, Task task);

}  // namespace tercel
