#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/tensor.h"
#include "geometry/overlap.h"
#include "spec/model_info.h"

namespace tercel {

/// A box that passed the score test, in pixels of the model's input.
struct Candidate {
  FloatBox box;  ///< For obb, before it is turned.
  float score = 0;
  int label = 0;
  std::size_t row = 0;  ///< Its anchor or row in the output, which finds its extras.
};

/// The values that follow a box and its scores, left where the runtime wrote them: most are never read.
struct Extras {
  const float* first = nullptr;
  std::size_t row_stride = 0;
  std::size_t value_stride = 0;

  float operator()(const Candidate& candidate, std::size_t index) const {
    return first[candidate.row * row_stride + index * value_stride];
  }
};

/// One picture's candidates, in the same form for every layout. They borrow from the model's outputs.
struct Candidates {
  std::vector<Candidate> boxes;
  Extras extras;
  Size unit{1, 1};  ///< Of the coordinates among the extras, in pixels.
};

/// What a head gives for one picture, in float32. A sparse head leaves out the anchors that cannot pass.
struct HeadValues {
  Tensor main;
  std::size_t anchors = 0;  ///< With those that were left out.
  Tensor prototypes;        ///< [coefficients, height, width], for segment.
  /// If it is set, the prototypes are undefined until this has been called with the regions that will be read.
  std::function<void(std::span<const Rect>)> fill_prototypes;
  /// If it is set, the prototypes are on a GPU, and this makes a mask for each box and its run of coefficients.
  std::function<std::vector<Mask>(std::span<const Box>, std::span<const float>)> make_masks;
};

/// Validation wants more than prediction does: each class of an anchor, nothing clipped or dropped for an empty
/// mask, and maps that cover the model's input.
enum class Purpose : std::uint8_t {
  prediction,
  validation,
  validation_with_coarse_masks,  ///< The masks stay at the size of the prototypes.
};

/// A call's choices among detections, with the model's defaults filled in.
struct Selection {
  float conf = Thresholds().conf;
  float iou = Thresholds().iou;
  std::size_t max_det = Thresholds().max_det;
  std::optional<std::vector<int>> classes;
  bool agnostic = false;
  bool retina_masks = false;
  TextRules text_rules;
  std::vector<int> symbols;  ///< The classes that a recogniser may choose, or none for all.
  bool keep_suppressed = false;
  Purpose purpose = Purpose::prediction;
  std::vector<float> class_conf;  ///< By label, if they differ. `conf` is then the lowest.
};

}  // namespace tercel
