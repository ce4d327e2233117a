#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/recipe.h"
#include "spec/text_rules.h"
#include "tercel/options.h"

namespace tercel {

/// How the main output is arranged, for one picture. "Extras" are mask coefficients, keypoints or an angle.
enum class Layout : std::uint8_t {
  raw,            ///< [4 + classes + extras, anchors]: centre, size, scores. Needs NMS.
  one_to_one,     ///< As `raw`, from an NMS-free head: the best pairs of an anchor and a class are the result.
  final_rows,     ///< [rows, 6 + extras]: corners (for obb, centre and size), score, class.
  detr_rows,      ///< [rows, 6 + extras]: centre and size in 0..1, score, class. Its masks are not cut to boxes.
  detr_queries,   ///< [queries, 4 + classes]: centre and size in 0..1, scores.
  yolov5,         ///< [anchors, 5 + classes + extras]: centre, size, objectness, scores. Needs NMS.
  probabilities,  ///< [classes].
  embedding,      ///< [extras].
  class_scores,   ///< [classes, height, width]: logits, over the whole input at any resolution.
  class_map,      ///< [height, width]: labels.
  depths,         ///< [1, height, width]: metres.
  text_map,       ///< [1, height, width]: the probability of text.
  text_steps,     ///< [steps, classes]: probabilities along one line, for CTC.
};

constexpr bool needs_nms(Layout layout) { return layout == Layout::raw || layout == Layout::yolov5; }

constexpr bool is_detr(Layout layout) { return layout == Layout::detr_rows || layout == Layout::detr_queries; }

/// The unit of a head's boxes and keypoints.
enum class Coordinates : std::uint8_t {
  pixels,  ///< Of the model's input.
  shares,  ///< Of the input's width and height, from 0 to 1.
  unseen,  ///< One of those, in a graph that holds its NMS and so showed no box in its trial run.
};

/// What a call takes where its options say nothing.
struct Thresholds {
  float conf = 0.25F;
  float iou = 0.7F;
  int max_det = 300;
  bool agnostic = false;
};

inline constexpr float kTrackingConf = 0.1F;  ///< Lower than for prediction, since weak boxes continue tracks.
inline constexpr Thresholds kObjectnessThresholds{.iou = 0.45F, .max_det = 1000};
inline constexpr float kQueryConf = 0.5F;  ///< Of RF-DETR, and of RT-DETR's kin outside Ultralytics.

/// What a detector's boxes come from, as far as its file says.
enum class BoxOrigin : std::uint8_t { unknown, anchors, anchors_with_objectness, queries };

struct KeypointShape {
  int count = 0;
  int values = 3;  ///< x, y and, if 3, a confidence.
};

/// What a model's outputs mean.
struct HeadLayout {
  Task task = Task::detect;
  Layout layout = Layout::raw;
  int classes = 0;
  int extras = 0;
  KeypointShape keypoints;
  std::size_t main_output = 0;
  std::optional<std::size_t> prototype_output;  ///< [extras, height, width] for one picture.

  struct Exported {
    std::size_t pairs;
    bool agnostic;
  };
  /// For `one_to_one`, if it stands in for an export's final rows: what the export chose. Upright boxes are then
  /// corners.
  std::optional<Exported> exported;
  std::vector<std::string> symbols;  ///< For `text_steps`, by class. The first is the blank.
  Arithmetic arithmetic;
  Thresholds thresholds;
  Coordinates coordinates = Coordinates::pixels;
  bool gives_logits = false;  ///< For `probabilities`: the scores still need their softmax.
};

/// What a file says about its model. Any of it can be missing.
struct Metadata {
  std::optional<Task> task;
  std::vector<std::string> names;
  std::optional<int> stride;
  std::optional<int> channels;
  std::optional<Size> imgsz;
  std::optional<KeypointShape> keypoints;
  BoxOrigin box_origin = BoxOrigin::unknown;
  bool end2end = false;        ///< The head is NMS-free.
  bool holds_nms = false;      ///< The graph does the NMS.
  int batch = 1;               ///< That it was traced with.
  bool is_dynamic = false;     ///< It was traced so as to take any size and batch.
  bool may_normalise = false;  ///< Its format's exporters give coordinates either in pixels or in 0..1.
  std::optional<Fit> fit;      ///< Where it is not that of Ultralytics for this task.
  Resampling resampling;
  Levels levels;
  std::optional<Transforms> transforms;
  std::string data;         ///< The dataset that a checkpoint was trained on, as its path was written then.
  bool single_cls = false;  ///< A checkpoint was trained with all classes as one.
  bool takes_bgr = false;
  bool lacks_recipe = false;  ///< It states its task, but nothing tells how its pictures are prepared.
  std::optional<float> conf;  ///< Its usual threshold.
  TextRules text_rules;
  std::vector<std::string> dictionary;  ///< A recogniser's symbols, without the blank and the added space.
  std::string guess;                    ///< What was assumed for want of a recipe, for a warning.
  std::string obstacle;                 ///< Why its recipe cannot be followed. It can still be inspected and exported.
  /// From an importer, which made the outputs and so needs no trial run to know them.
  std::optional<HeadLayout> layout;
  std::string description;  ///< Says who exported it.
  // Only carried into exports.
  std::string head;  ///< The class of the last layer, such as "Detect".
  std::string license;
  std::map<int, std::vector<std::string>> keypoint_names;  ///< By label.

  /// Also sets what follows from it.
  void set_layout(const HeadLayout& known) {
    layout = known;
    task = known.task;
    end2end = known.layout == Layout::one_to_one;
    if (known.task == Task::pose) keypoints = known.keypoints;
  }
};

/// A step of a checkpoint's network, before its head.
struct Layer {
  std::string type;   ///< Its class.
  std::string value;  ///< The name of its output in the graph.
};

/// All that prediction needs to know about a compiled model, whichever format it came from.
struct ModelInfo {
  std::vector<std::string> names;
  Recipe recipe;
  std::optional<Transforms> transforms;
  HeadLayout head;
  std::optional<float> conf;
  TextRules text_rules;
  std::vector<Layer> layers;  ///< Empty unless it is a checkpoint.
  bool is_imported = false;
  std::optional<int> fixed_batch;
  std::optional<int> fixed_width;
  std::optional<int> fixed_height;
};

}  // namespace tercel
