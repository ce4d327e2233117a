#include <array>
#include <limits>

#include "base/error.h"
#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

constexpr float kNever = std::numeric_limits<float>::lowest();

/// The scores [batch, classes, boxes], with those that may not take part at their lowest.
Expr eligible_scores(const Call& call) {
  Expr scores = call.as(1, ElementType::float32);
  if (const std::int64_t background = call.integer("background_label"); background >= 0) {
    scores = where(unsqueeze(op("Equal", {call.count_to(call.size(1, 1)), background}), 1), kNever, scores);
  }
  const std::int64_t most = call.integer("nms_top_k", -1);
  if (most < 0 || call.size(2, 1).known().value_or(most + 1) <= most) return scores;
  const Ranked best = top(scores, smaller(size_of(scores, 2), most));
  return op("ScatterElements", {op("Expand", {kNever, op("Shape", {scores})}), best.indices, best.values}, along(2));
}

/// [batch, selected + 1]: 1 where a selected box is of this picture, and among its best. The spare column keeps the
/// tensors from being empty.
Expr kept_by_picture(const Call& call, const Expr& pictures, const Expr& scores) {
  const Expr belongs = op("Equal", {unsqueeze(call.count_to(call.size(0)), 1), list_of({pictures, -1})});
  const std::int64_t most = call.integer("keep_top_k", -1);
  if (most < 0) return to_float(belongs);
  const Expr own = where(belongs, op("Pad", {scores, Index{0, 1}}), kNever);
  const Ranked best = top(own, smaller(size_of(own, 1), most));
  return op("ScatterElements", {op("Expand", {0.0F, op("Shape", {own})}), best.indices, to_float(best.values > kNever)},
            along(1));
}

Lowered multiclass_nms(const Call& call) {
  if (call.rank(1) != 3 || call.real("nms_eta", 1) < 1) {
    fail(ErrorKind::model, "only scores of shape [batch, classes, boxes], with an nms_eta of 1, can be converted");
  }
  const Expr boxes = call.as(0, ElementType::float32);
  const Expr scores = eligible_scores(call);
  // In pixels, a box includes its last column and row.
  const Expr extents = call.flag("normalized", true)
                           ? boxes
                           : boxes + boxes.constant(Tensor::of({4}, std::array{0.0F, 0.0F, 1.0F, 1.0F}));
  const auto threshold = [&](std::string_view name) { return static_cast<float>(call.real(name)); };
  const Expr selected = op("NonMaxSuppression", {extents, scores, call.size(1).operand(), threshold("nms_threshold"),
                                                 threshold("score_threshold")});
  const auto column = [&](const Expr& rows, double index) {
    return op("Gather", {rows, call.number(index, ElementType::int64)}, along(1));
  };
  const Expr flat_scores = reshape(scores, {-1});
  const auto scores_of = [&](const Expr& rows) {
    return op("Gather", {flat_scores, (column(rows, 0) * size_of(scores, 1) + column(rows, 1)) * size_of(scores, 2) +
                                          column(rows, 2)});
  };

  const Expr kept = kept_by_picture(call, column(selected, 0), scores_of(selected));
  const Attribute dropped = integer_attribute("keepdims", 0);
  const Expr rows =
      op("Gather", {selected, op("Squeeze", {op("NonZero", {op("ReduceSum", {kept, 0}, {dropped})}), 0})});
  const Expr places = column(rows, 0) * size_of(scores, 2) + column(rows, 2);
  const Exprs parts{unsqueeze(to_float(column(rows, 1)), 1), unsqueeze(scores_of(rows), 1),
                    op("Gather", {reshape(boxes, {-1, 4}), places})};
  return Exprs{cast(concat(parts, 1), call.type()), cast(unsqueeze(places, 1), ElementType::int32),
               cast(op("ReduceSum", {kept, 1}, {dropped}), ElementType::int32)};
}

/// Values here are [batch, anchors, rows, columns, numbers], and pairs are x and y.
Lowered yolo_box(const Call& call) {
  const auto anchors = static_cast<std::int64_t>(call.integers("anchors").size() / 2);
  const Expr rows = size_of(call[0], 2);
  const Expr columns = size_of(call[0], 3);
  const auto by_anchor = [&](const Expr& map) {
    return transpose(reshape(map, {0, anchors, -1, rows, columns}), {0, 1, 3, 4, 2});
  };
  const bool has_overlaps = call.flag("iou_aware");
  const Expr values = by_anchor(has_overlaps ? slice(call[0], 1, anchors) : call[0]);
  Expr confidence = sigmoid(slice(values, 4, 4, 5));
  if (has_overlaps) {
    const double weight = call.real("iou_aware_factor", 0.5);
    confidence = op("Pow", {confidence, call.number(1 - weight)}) *
                 op("Pow", {sigmoid(by_anchor(slice(call[0], 1, 0, anchors))), call.number(weight)});
  }

  const auto real = [&](const Expr& integers) { return cast(integers, call.type()); };
  const Grid grid = grid_of(rows, columns);
  const Expr cells =
      real(reshape(concat({unsqueeze(grid.columns, 1), unsqueeze(grid.rows, 1)}, 1), {rows, columns, 2}));
  const Expr counts = real(concat({columns, rows}, 0));
  const Expr picture = reshape(real(op("Gather", {call[1], Index{1, 0}}, along(1))), {-1, 1, 1, 1, 2});
  const double stretch = call.real("scale_x_y", 1);
  const Expr center =
      (cells + sigmoid(slice(values, 4, 0, 2)) * call.number(stretch) - call.number((stretch - 1) / 2)) * picture /
      counts;
  const Expr priors = call.constant(call.setting("anchors"), call.type(), {anchors, 1, 1, 2});
  const Expr half = op("Exp", {slice(values, 4, 2, 4)}) * priors * picture /
                    (counts * call.number(2 * call.real("downsample_ratio", 32)));
  const bool clips = call.flag("clip_bbox", true);
  const Expr near = clips ? relu(center - half) : center - half;
  const Expr far = clips ? smaller(center + half, picture - call.number(1)) : center + half;

  const Expr fails = confidence < call.number(call.real("conf_thresh"));
  const auto listed = [&](const Expr& each) {
    return reshape(where(fails, call.number(0), each), {0, -1, size_of(each, 4)});
  };
  return Exprs{listed(concat({near, far}, 4)), listed(confidence * sigmoid(slice(values, 4, 5)))};
}

// clang-format off
constexpr Table<Converter> kDetectionConverters{
    {{"multiclass_nms3"}, multiclass_nms},
    {{"yolo_box"}, yolo_box},
};
// clang-format on

}  // namespace

Converters detection_converters() { return kDetectionConverters; }

}  // namespace tercel::paddle
