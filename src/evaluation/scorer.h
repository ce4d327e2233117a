#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "evaluation/dataset.h"
#include "evaluation/report.h"
#include "tercel/result.h"

namespace tercel {

struct ScoreOptions {
  bool single_cls = false;                  ///< All labels and detections count as one class.
  std::optional<std::vector<int>> classes;  ///< Only labels of these count.
  bool overlap_mask = true;                 ///< A pixel that two labels share belongs to the smaller.
  int mask_ratio = 4;                       ///< By which the labels' masks are shrunk.
  bool keeps_verdicts = false;
  double conf = 0;  ///< That the detections have passed.
};

/// Holds results against their labels, by the rules of Ultralytics' built-in metrics.
class Scorer {
 public:
  using Tally = std::function<void()>;

  virtual ~Scorer() = default;

  /// Does the slow part, on any thread. The picture counts once the tally has been called, which one thread does.
  [[nodiscard]] virtual Tally compare(const Sample& sample, const Result& result) = 0;
  virtual Report report() const = 0;
};

/// What is scored. A scorer borrows it.
struct Exam {
  const ModelInfo& model;
  const Dataset& dataset;
  ScoreOptions options;
};

std::unique_ptr<Scorer> make_scorer(const Exam& exam);

std::unique_ptr<Scorer> make_object_scorer(const Exam& exam);
std::unique_ptr<Scorer> make_class_scorer(const Exam& exam);
std::unique_ptr<Scorer> make_semantic_scorer(const Exam& exam);
std::unique_ptr<Scorer> make_depth_scorer(const Exam& exam);

}  // namespace tercel
