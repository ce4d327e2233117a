#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace tercel {

/// Of one class, or their mean. Each has 1000 points for x from 0 to 1, at an overlap of 0.5.
struct Curves {
  std::string name;
  double area = 0;                ///< Under `precision_by_recall`.
  std::vector<double> precision;  ///< By confidence, like the next two.
  std::vector<double> recall;
  std::vector<double> f1;
  std::vector<double> precision_by_recall;
  std::vector<double> areas;  ///< Of a class: `area` at each overlap from 0.5 to 0.95.
};

struct CurveSet {
  std::string kind;  ///< "Box", "Mask" or "Pose".
  std::vector<Curves> classes;
  Curves mean;
  double best_confidence = 0;  ///< Where the mean F1 peaks. Precision and recall are given there.
};

/// Counts by predicted and by true label. The label after the last is the background.
using Confusion = std::map<std::pair<int, int>, std::int64_t>;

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
};

}  // namespace tercel
