#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "pipeline/variants.h"
#include "spec/candidates.h"
#include "spec/model_info.h"

namespace tercel {

struct Tiling {
  Size size;
  float overlap = 0;
  int shrinks_by = 0;  ///< Pixels at a time, for as long as tiles still overlap that much (0 keeps their size).
};

/// One call's options, checked and fitted to the model.
struct Job {
  Recipe recipe;
  Selection selection;
  Variant variant;
  std::shared_ptr<const Runner> runner;  ///< For the variant. The Predictor sets it.
  std::size_t batch = 1;                 ///< Pictures that are worked on together.
  std::optional<Tiling> tiling;
  Tensor planes;  ///< If it has elements: the pictures as the network gets them, by input, in place of their pixels.
  bool keep_image = false;
  bool rect_is_given = false;
  std::stop_token stop;
  std::vector<std::string> unmet;  ///< A sentence for each option that this model cannot honour.
};

/// Whether a classifier's own transforms prepare its pictures. Validation and tensors go without them.
enum class Preparation : std::uint8_t { as_saved, as_usual };

/// The axes of a fixed-size export that these options want changed.
FreeAxes axes_to_free(const ModelInfo& info, const PredictOptions& options);

/// Throws an Error of kind `argument` for an option that is out of range.
Job plan_job(const ModelInfo& info, const PredictOptions& options, Preparation preparation = Preparation::as_saved);

}  // namespace tercel
