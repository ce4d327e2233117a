#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tercel/geometry.h"

namespace tercel {

/// A value for `conf`, and the F1 that it gives.
struct Threshold {
  double conf = 0;
  double f1 = 0;
};

/// Of one class, or their mean. Each has 1000 points for x from 0 to 1, at an overlap of 0.5.
struct Curves {
  std::string name;
  double area = 0;                ///< Under `precision_by_recall`.
  std::vector<double> precision;  ///< By confidence, like the next two.
  std::vector<double> recall;
  std::vector<double> f1;
  std::vector<double> precision_by_recall;
  std::vector<double> areas;  ///< Of a class: `area` at each overlap from 0.5 to 0.95.
  Threshold best;             ///< Where `f1` peaks, once it is smoothed.
};

struct CurveSet {
  std::string kind;  ///< "Box", "Mask" or "Pose".
  std::vector<Curves> classes;
  Curves mean;  ///< Precision and recall are given at its best threshold.
};

/// Counts by predicted and by true label. The label after the last is the background.
using Confusion = std::map<std::pair<int, int>, std::int64_t>;

/// Of one picture, at an overlap of 0.5.
struct Counts {
  std::int64_t hits = 0;
  std::int64_t false_boxes = 0;
  std::int64_t misses = 0;

  std::int64_t mistakes() const { return false_boxes + misses; }
};

/// What became of a detection or a label.
struct Verdict {
  enum class Kind : std::uint8_t { false_box, miss, hit };

  Kind kind;
  int label;
  float score;
  RotatedBox shape;  ///< In the picture's pixels.
};

struct PictureReport {
  std::string path;
  std::vector<Counts> by_kind;    ///< For each of the report's `curves`, with all detections.
  Counts at_best;                 ///< Of the boxes, above the best threshold.
  std::vector<Verdict> verdicts;  ///< Those, if `ScoreOptions::keeps_verdicts`. Mistakes come first.
};

/// What a validation comes to.
struct Report {
  struct Row {
    std::string name;
    std::vector<std::int64_t> counts;
    std::vector<double> values;
    int label = -1;
  };

  std::vector<std::pair<std::string, double>> metrics;  ///< Under Ultralytics' keys, in the order of the rows' values.
  double fitness = 0;
  std::string headline;                  ///< The key of the one metric that stands for all.
  std::vector<std::string> count_names;  ///< The console's columns, with the next.
  std::vector<std::string> value_names;
  std::vector<Row> rows;  ///< "all", and then the classes that have labels.
  std::vector<CurveSet> curves;
  Confusion confusion;
  std::vector<PictureReport> pictures;  ///< For a task with detections.
};

}  // namespace tercel
