#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "evaluation/matching.h"
#include "evaluation/report.h"

namespace tercel {

struct Guess {
  float score;
  Hits hits;
};

/// All of a dataset's detections of one class that has labels.
struct ClassGuesses {
  std::string name;
  std::int64_t labels = 0;
  std::vector<Guess> guesses;
};

/// Precision, recall, AP at an overlap of 0.5, and the mean AP of all thresholds.
using Accuracy = std::array<double, 4>;

struct Measured {
  std::vector<Accuracy> classes;
  Accuracy mean{};
  CurveSet curves;
};

/// The guesses have passed `conf`, so no best threshold lies under that.
Measured measure(std::vector<ClassGuesses> classes, double conf);

}  // namespace tercel
