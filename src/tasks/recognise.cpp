#include "tasks/recognise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr int kClassesIfUnknown = 999;  // For rows, whose shape does not tell. Ultralytics takes as many.

std::string list_shapes(std::span<const Tensor> outputs) {
  std::vector<std::string> shapes;
  for (const Tensor& output : outputs) shapes.push_back(to_string(output.shape()));
  return fmt::format("{}", fmt::join(shapes, " and "));
}

std::optional<std::size_t> first_of_rank(std::span<const Tensor> outputs, std::size_t rank) {
  const auto found = std::ranges::find(outputs, rank, &Tensor::rank);
  if (found == outputs.end()) return std::nullopt;
  return found - outputs.begin();
}

/// The values of a box before its class scores, if it has any, and its extras.
int leading_values(Layout layout) {
  if (layout == Layout::yolov5) return 5;
  return layout == Layout::final_rows || layout == Layout::detr_rows ? 6 : 4;
}

bool has_scores(Layout layout) { return leading_values(layout) < 6; }

/// Whether `count` is the number of cells in a pyramid of feature maps over the input, times `per_cell`.
bool is_anchor_count(std::int64_t count, Size input, int per_cell) {
  for (const int finest : {4, 8, 16}) {
    std::int64_t cells = 0;
    for (int stride = finest; stride <= 128; stride *= 2) {
      cells += std::int64_t{(input.width + stride - 1) / stride} * ((input.height + stride - 1) / stride);
      if (stride >= 32 && cells * per_cell == count) return true;
    }
  }
  return false;
}

/// The trial's main output, with the values of one box along `values` whichever axis holds them.
class Trial {
 public:
  Trial(const Tensor& output, bool box_per_column)
      : tensor_(output.to_float32()),
        values_(output.shape()[box_per_column ? 0 : 1]),
        boxes_(output.shape()[box_per_column ? 1 : 0]),
        box_per_column_(box_per_column) {}

  std::int64_t values() const { return values_; }

  /// Whether this value satisfies the test in every box.
  bool always(std::int64_t value, auto test) const {
    const std::span<const float> all = tensor_.elements<const float>();
    for (std::int64_t box = 0; box < boxes_; ++box) {
      if (!test(all[box_per_column_ ? value * boxes_ + box : box * values_ + value])) return false;
    }
    return true;
  }

  bool could_be_score(std::int64_t value) const { return always(value, could_be_probability); }

  /// Boxes in pixels reach far past 1. A graph that holds its NMS gives zeros where it finds nothing.
  bool has_normalised_boxes() const {
    return could_be_score(0) && could_be_score(1) && could_be_score(2) && could_be_score(3) &&
           !always(2, [](float width) { return width == 0; });
  }

 private:
  Tensor tensor_;
  std::int64_t values_;
  std::int64_t boxes_;
  bool box_per_column_;
};

Layout detr_layout(const Trial& rows, std::size_t names) {
  if (rows.values() != 6) return Layout::detr_queries;
  // With two classes both forms have six columns, and the last holds either a class or a score.
  const bool ends_in_class = rows.always(5, [](float value) { return value == std::floor(value); });
  return ends_in_class || (names != 0 && names != 2) ? Layout::detr_rows : Layout::detr_queries;
}

/// Of outputs with a row for each cell. YOLOv6 has those too, with an objectness that is always 1.
void check_for_yolox(const Trial& rows, const Metadata& metadata) {
  constexpr float kFarthestOffset = 16;  // In cells.
  const auto is_objectness = [](float value) { return value > 0 && value < 1; };
  if (rows.values() < 6 || !rows.always(4, is_objectness)) return;
  const bool is_decoded = !rows.always(0, [](float x) { return x < kFarthestOffset; });
  if (is_decoded && metadata.fit) return;
  fail(ErrorKind::model,
       "this seems to be YOLOX, in a form in which Tercel cannot see its head. Give its plain ONNX export");
}

Layout find_layout(const Tensor& main, const Metadata& metadata, Size input, std::int64_t coefficients) {
  const std::int64_t rows = main.shape()[0];
  const std::int64_t columns = main.shape()[1];
  const auto names = static_cast<std::int64_t>(metadata.names.size());
  const Trial by_row(main, false);
  if (metadata.box_origin == BoxOrigin::queries)
    return coefficients > 0 ? Layout::detr_rows : detr_layout(by_row, names);
  if (metadata.box_origin == BoxOrigin::anchors_with_objectness) return Layout::yolov5;
  if (metadata.end2end || metadata.holds_nms) return Layout::final_rows;

  const bool is_unknown = metadata.box_origin == BoxOrigin::unknown;
  // The legacy YOLOv5 repository gives three anchors to a cell. With one class its rows have six columns too.
  if (is_unknown && rows > columns && is_anchor_count(rows, input, 3)) return Layout::yolov5;
  const bool could_be_detr = is_unknown && !metadata.may_normalise && columns > 4 && by_row.has_normalised_boxes();
  if (columns == 6) return could_be_detr ? detr_layout(by_row, names) : Layout::final_rows;
  if (is_anchor_count(columns, input, 1) || (names != 0 && rows == 4 + names + coefficients)) return Layout::raw;
  if (could_be_detr && (columns == 4 + names || (names == 0 && rows > columns))) return Layout::detr_queries;
  if (is_unknown && rows > columns && is_anchor_count(rows, input, 1)) check_for_yolox(by_row, metadata);
  if (is_unknown && names != 0 && columns == 5 + names + coefficients) return Layout::yolov5;
  if (!is_unknown || rows <= columns || (metadata.task && names != 0)) return Layout::raw;
  if (is_anchor_count(rows, input, 1)) {
    fail(ErrorKind::model, "its output {} has a row for each anchor, where Ultralytics' exports have a column",
         to_string(main.shape()));
  }
  return Layout::final_rows;
}

/// The extras of a detector, pose model or OBB model, in a box of `available` values after the leading ones.
std::int64_t count_extras(const Trial& trial, Layout layout, const Metadata& metadata, std::int64_t available) {
  if (!has_scores(layout)) return available;
  if (metadata.task == Task::detect || layout != Layout::raw) return 0;
  if (metadata.task == Task::obb) return 1;
  if (metadata.keypoints) return std::int64_t{metadata.keypoints->count} * metadata.keypoints->values;
  const std::int64_t names = std::ssize(metadata.names);
  if (names != 0 && metadata.task) return available - names;
  // Scores lie in 0..1. Keypoints are in pixels, and angles run from -pi/4 to 3pi/4.
  std::int64_t scores = 0;
  while (scores < available && trial.could_be_score(4 + scores)) ++scores;
  return available - scores;
}

KeypointShape keypoint_shape(const Trial& trial, int extras) {
  bool has_confidence = extras % 3 == 0;
  for (int value = 2; has_confidence && extras % 2 == 0 && value < extras; value += 3) {
    has_confidence = trial.could_be_score(trial.values() - extras + value);
  }
  const int values = has_confidence ? 3 : 2;
  return {extras / values, values};
}

Task task_with_extras(int extras) {
  if (extras == 0) return Task::detect;
  return extras == 1 ? Task::obb : Task::pose;
}

HeadLayout recognise_boxes(std::span<const Tensor> outputs, std::size_t main, const Metadata& metadata, Size input) {
  HeadLayout head{.main_output = main, .prototype_output = first_of_rank(outputs, 3)};
  const std::int64_t coefficients = head.prototype_output ? outputs[*head.prototype_output].shape()[0] : 0;
  head.layout = find_layout(outputs[main], metadata, input, coefficients);

  const Trial trial(outputs[main], head.layout == Layout::raw);
  const std::int64_t available = trial.values() - leading_values(head.layout);
  const std::int64_t extras = coefficients > 0 ? coefficients : count_extras(trial, head.layout, metadata, available);
  const std::int64_t classes = has_scores(head.layout) ? available - extras : kClassesIfUnknown;
  if (extras < 0 || classes < 1 || std::max(classes, extras) > limits::kClasses) {
    fail(ErrorKind::model, "its outputs, {}, have no room for a box, scores and what the task adds",
         list_shapes(outputs));
  }
  head.extras = static_cast<int>(extras);
  head.classes =
      static_cast<int>(has_scores(head.layout) || metadata.names.empty() ? classes : std::ssize(metadata.names));
  head.task = coefficients > 0 ? Task::segment : task_with_extras(head.extras);
  if (head.task == Task::pose) head.keypoints = metadata.keypoints.value_or(keypoint_shape(trial, head.extras));
  return head;
}

bool is_one_map(const Tensor& output) {
  return output.count() > 0 && (output.rank() == 2 || (output.rank() == 3 && output.shape()[0] == 1));
}

/// A dictionary leaves out the blank, and the space that most recognisers have as their last class.
HeadLayout recognise_text(std::span<const Tensor> outputs, const Metadata& metadata) {
  if (outputs.size() != 1 || !is_one_map(outputs[0])) {
    fail(ErrorKind::model, "its outputs, {} for each picture, are not those of a text detector or recogniser",
         list_shapes(outputs));
  }
  if (outputs[0].rank() == 3) return {Task::ocr, Layout::text_map, 1};

  const std::int64_t classes = outputs[0].shape()[1];
  const std::int64_t given = std::ssize(metadata.dictionary);
  if (given == 0)
    fail(ErrorKind::model,
         "this text recogniser has no dictionary; give one of {} symbols with dictionary=", classes - 2);
  if (classes != given + 1 && classes != given + 2) {
    fail(ErrorKind::model,
         "the dictionary has the wrong length: it has {} symbols, and the model reads {} besides the blank and the "
         "space",
         given, classes - 2);
  }
  HeadLayout head{.task = Task::ocr, .layout = Layout::text_steps, .classes = 1, .symbols = {""}};
  head.symbols.insert(head.symbols.end(), metadata.dictionary.begin(), metadata.dictionary.end());
  head.symbols.resize(classes, " ");
  return head;
}

/// A lone output with a value for each pixel.
std::optional<HeadLayout> recognise_map(std::span<const Tensor> outputs, const Metadata& metadata) {
  if (outputs.size() != 1 || outputs[0].count() == 0) return std::nullopt;
  const Tensor& map = outputs[0];
  const bool holds_labels =
      map.type() == ElementType::uint8 || map.type() == ElementType::int32 || map.type() == ElementType::int64;
  if (is_one_map(map) && (holds_labels || (map.rank() == 2 && metadata.task == Task::semantic))) {
    return HeadLayout{Task::semantic, Layout::class_map,
                      metadata.names.empty() ? kClassesIfUnknown : static_cast<int>(metadata.names.size())};
  }
  // Without the task, any network from picture to picture would pass for one of these.
  if (map.rank() != 3 || map.shape()[0] > limits::kClasses) return std::nullopt;
  if (metadata.task == Task::semantic)
    return HeadLayout{Task::semantic, Layout::class_scores, static_cast<int>(map.shape()[0])};
  if (metadata.task == Task::depth) return HeadLayout{Task::depth, Layout::depths, 1};
  return std::nullopt;
}

/// The one output that is a vector, beside which there may be maps or tokens.
HeadLayout recognise_embedding(std::span<const Tensor> outputs) {
  const auto is_vector = [](const Tensor& output) {
    return output.rank() > 0 && output.count() > 0 && std::cmp_equal(output.count(), std::ranges::max(output.shape()));
  };
  if (const auto count = std::ranges::count_if(outputs, is_vector); count != 1) {
    fail(ErrorKind::model, "an embedding is one vector, and its outputs, {} for each picture, hold {}",
         list_shapes(outputs), count);
  }
  const auto found = std::ranges::find_if(outputs, is_vector);
  return {.task = Task::embed,
          .layout = Layout::embedding,
          .extras = static_cast<int>(found->count()),
          .main_output = static_cast<std::size_t>(found - outputs.begin())};
}

bool holds_logits(const Tensor& scores) {
  return !std::ranges::all_of(scores.elements<const float>(), could_be_probability);
}

bool fits_main_output(const Tensor& main, const HeadLayout& head) {
  const Shape& shape = main.shape();
  if (head.layout == Layout::probabilities) return shape == Shape{head.classes};
  if (head.layout == Layout::embedding) return std::cmp_equal(main.count(), head.extras);
  if (head.layout == Layout::class_map) return is_one_map(main);
  if (head.layout == Layout::text_map) return main.rank() == 3 && is_one_map(main);
  if (head.layout == Layout::text_steps) return main.rank() == 2 && std::cmp_equal(shape[1], head.symbols.size());
  if (!finds_objects(head.task)) return main.rank() == 3 && main.count() > 0 && shape[0] == head.classes;
  const int values = leading_values(head.layout) + (has_scores(head.layout) ? head.classes : 0) + head.extras;
  return main.rank() == 2 && shape[head.layout == Layout::raw || head.layout == Layout::one_to_one ? 0 : 1] == values;
}

}  // namespace

HeadLayout recognise_head(std::span<const Tensor> outputs, const Metadata& metadata, Size input) {
  if (metadata.task == Task::embed) return recognise_embedding(outputs);
  HeadLayout head;
  if (metadata.task == Task::ocr) {
    head = recognise_text(outputs, metadata);
  } else if (const std::optional<HeadLayout> map = recognise_map(outputs, metadata)) {
    head = *map;
  } else if (const std::optional<std::size_t> boxes = first_of_rank(outputs, 2)) {
    head = recognise_boxes(outputs, *boxes, metadata, input);
  } else if (outputs.size() == 1 && outputs[0].rank() == 1 && outputs[0].count() > 0) {
    head = {Task::classify, Layout::probabilities, static_cast<int>(outputs[0].count())};
  } else {
    const auto has_anchors = [](const Tensor& output) { return output.rank() == 4 && output.shape()[3] > 5; };
    fail(ErrorKind::model, "its outputs, {} for each picture, are not those of a task that Tercel runs{}",
         list_shapes(outputs),
         !outputs.empty() && std::ranges::all_of(outputs, has_anchors)
             ? ". They seem to be the maps of YOLOv5 or YOLOv7, without their anchors: export it with --grid"
             : "");
  }

  if (metadata.task && metadata.task != head.task) {
    fail(ErrorKind::model, "the task is given as {}, but its outputs, {} for each picture, are those of {}",
         to_string(*metadata.task), list_shapes(outputs), to_string(head.task));
  }
  if (!metadata.names.empty() && std::ssize(metadata.names) != head.classes && head.task != Task::depth) {
    fail(ErrorKind::model, "it has {} class names, but its outputs, {} for each picture, score {} classes{}",
         metadata.names.size(), list_shapes(outputs), head.classes,
         metadata.task ? "" : ". If it is a pose or obb model, give task=");
  }
  if (head.task == Task::pose && head.keypoints.count * head.keypoints.values != head.extras) {
    fail(ErrorKind::model, "its output has {} values for keypoints, which is not {} keypoints of {}", head.extras,
         head.keypoints.count, head.keypoints.values);
  }
  check_outputs(outputs, head);
  head.arithmetic = metadata.resampling.arithmetic;
  if (head.task == Task::ocr) head.thresholds = {.conf = 0, .max_det = 1000};
  if (head.layout == Layout::yolov5) head.thresholds = kObjectnessThresholds;
  if (head.layout == Layout::yolov5 && head.arithmetic == Arithmetic())
    head.arithmetic.box_mapping = BoxMapping::centred;
  if (metadata.may_normalise && (needs_nms(head.layout) || head.layout == Layout::final_rows))
    head.coordinates = coordinates_of(outputs[head.main_output], head.layout);
  if (head.task == Task::classify) head.gives_logits = holds_logits(outputs[0].to_float32());
  return head;
}

// Pixels lie all over the input, and shares stay near 0..1, so most boxes are on one side of 2 or the other.
Coordinates coordinates_of(const Tensor& main, Layout layout) {
  const Tensor floats = main.to_float32();
  const std::span<const float> values = floats.elements<const float>();
  const bool box_per_column = layout == Layout::raw;
  const std::int64_t boxes = main.shape()[box_per_column ? 1 : 0];
  const int positions = layout == Layout::final_rows ? 4 : 2;  // Two corners, or a centre.
  std::int64_t near = 0;
  std::int64_t far = 0;
  for (std::int64_t box = 0; box < boxes; ++box) {
    float farthest = 0;
    for (int i = 0; i < positions; ++i)
      farthest = std::max(farthest, values[box_per_column ? i * boxes + box : box * main.shape()[1] + i]);
    if (farthest > 0) ++(farthest > 2 ? far : near);
  }
  if (near + far == 0) return Coordinates::unseen;
  return near > far ? Coordinates::shares : Coordinates::pixels;
}

bool gives_shares(const Tensor& main, const HeadLayout& head) {
  const bool is_known = head.coordinates != Coordinates::unseen;
  return (is_known ? head.coordinates : coordinates_of(main, head.layout)) == Coordinates::shares;
}

void check_outputs(std::span<const Tensor> outputs, const HeadLayout& head) {
  bool fits = fits_main_output(outputs[head.main_output], head);
  if (head.prototype_output) {
    const Tensor& prototypes = outputs[*head.prototype_output];
    fits = fits && prototypes.rank() == 3 && prototypes.shape()[0] == head.extras && prototypes.count() > 0;
  }
  if (!fits) {
    fail(ErrorKind::model, "its outputs, {} for each picture, do not fit a {} model with {} classes",
         list_shapes(outputs), to_string(head.task), head.classes);
  }
}

}  // namespace tercel
