#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {
namespace {

/// A raw output with a row for each anchor: every part is [batch, anchors, values].
class Anchors {
 public:
  Anchors(Expr rows, const RowSelection& selection) : rows_(std::move(rows)), selection_(selection) {}

  Anchors chosen(const Expr& indices) const { return {take_rows(rows_, indices), selection_}; }

  Expr count() const { return size_of(rows_, 1); }
  Expr column(std::int64_t index) const { return slice(rows_, 2, index, index + 1); }
  Expr angles() const { return column(4 + selection_.classes); }
  Expr scores() const { return slice(rows_, 2, 4, 4 + selection_.classes); }
  /// In int64.
  Expr labels() const { return argmax_along(scores(), 2); }
  /// [batch, anchors].
  Expr best_scores() const { return reshape(max_along(scores(), 2), {0, -1}); }

  /// Corners; of a rotated box, the centre and size.
  Expr boxes() const { return slice(rows_, 2, 0, 4); }

  /// `scores` is [batch, anchors].
  Expr final_rows(const Expr& scores, const Expr& labels) const {
    Exprs parts{boxes(), unsqueeze(scores, 2), to_float(labels)};
    if (selection_.extras > 0) parts.push_back(slice(rows_, 2, 4 + selection_.classes));
    return concat(parts, 2);
  }

 private:
  Expr rows_;
  const RowSelection& selection_;
};

Expr across(const Expr& column) { return transpose(column, {0, 2, 1}); }

Anchors anchors_of(const Expr& raw, const RowSelection& selection) {
  if (selection.rotated) return {across(raw), selection};
  const Expr centers = slice(raw, 1, 0, 2);
  const Expr halves = slice(raw, 1, 2, 4) / 2.0F;
  return {across(concat({centers - halves, centers + halves, slice(raw, 1, 4)}, 1)), selection};
}

Expr filled_like(float value, const Expr& x) { return expand(value, {op("Shape", {x})}); }

// A runtime may compute all of what follows in float16, which ends at 65504 and has 11 bits. So no number here is an
// area in pixels, a count, or a coordinate with its class added to it.

/// Prediction moves each class's boxes aside in float32, as Ultralytics does, and that rounds them. Rounding them alike
/// decides alike where an overlap is close to the threshold. Where the sum loses more, it is not float32, and they
/// stay.
Expr rounded_as_in_prediction(const Expr& boxes, const Expr& labels) {
  constexpr float kClassOffset = 7680;
  constexpr float kMostLostForAClass = 0x1p-10F;  // In pixels.
  const Expr offsets = labels * kClassOffset;
  const Expr rounded = boxes + offsets - offsets;
  const Expr lost = op("Abs", {rounded - boxes});
  return op("Where", {lost < (labels + 1.0F) * kMostLostForAClass, rounded, boxes});
}

// `survivors` and `rotated_survivors` give each anchor's score, or 0 if it is not kept.

Expr survivors(const Anchors& anchors, const RowSelection& selection) {
  constexpr float kShrink = 1.0F / 64;  // A power of two changes no overlap. Sides from 1 to 11,000 pixels then fit.
  const Expr scores = unsqueeze(anchors.best_scores(), 1);
  Expr boxes = anchors.boxes();
  Expr by_class = scores;
  if (!selection.agnostic && selection.classes > 1) {
    // The operator keeps the classes apart. An anchor passes no threshold but in the row of its best one.
    const Expr labels = anchors.labels();
    const Expr each_class = unsqueeze(count_up(size_of(anchors.scores(), 2)), 1);
    by_class = op("Where", {op("Equal", {each_class, across(labels)}), scores, -1.0F});
    boxes = rounded_as_in_prediction(boxes, to_float(labels));
  }
  const Expr found =
      op("NonMaxSuppression", {boxes * kShrink, by_class, selection.max_det, selection.iou, selection.conf});
  const Expr kept = found * Index{1, 0, 1};  // Each is a picture, a class and an anchor.
  return reshape(op("ScatterND", {filled_like(0, scores), kept, op("GatherND", {scores, kept})}), {0, -1});
}

/// [batch, boxes, boxes]: ProbIoU, which compares boxes as Gaussians. Each pair has a unit of length that fits its
/// size, and the determinant is written as a sum of squares, in which the digits of a thin box do not cancel.
Expr overlaps(const Anchors& boxes) {
  constexpr float kTiny = 1e-7F;
  constexpr float kVariance = 1.0F / 12;  // Along a side of length 1.
  const auto square = [](const Expr& x) { return x * x; };
  const Expr widths = op("Abs", {boxes.column(2)});
  const Expr heights = op("Abs", {boxes.column(3)});
  const Expr reach = op("Max", {widths, heights}) / 8.0F + 0.5F;
  const Expr unit = reach + across(reach);
  const Expr dx = (boxes.column(0) - across(boxes.column(0))) / unit;
  const Expr dy = (boxes.column(1) - across(boxes.column(1))) / unit;

  struct Side {
    Expr width, height, cosine, sine;
  };
  const Side a{widths / unit, heights / unit, op("Cos", {boxes.angles()}), op("Sin", {boxes.angles()})};
  const Side b{across(widths) / unit, across(heights) / unit, across(a.cosine), across(a.sine)};
  const auto distance = [&](const Side& box) {
    return square(box.height * (dx * box.cosine + dy * box.sine)) +
           square(box.width * (dy * box.cosine - dx * box.sine));
  };
  const Expr crossed = square(a.sine * b.cosine - a.cosine * b.sine);
  const Expr area_a = a.width * a.height;
  const Expr area_b = b.width * b.height;
  const Expr determinant = square(area_a) + square(area_b) +
                           (square(a.width * b.height) + square(a.height * b.width)) * (1.0F - crossed) +
                           (square(a.width * b.width) + square(a.height * b.height)) * crossed;

  const Expr tiny = kTiny / (kVariance * kVariance) / square(square(unit));
  const Expr apart = (distance(a) + distance(b)) / (determinant + tiny) * (0.25F / kVariance);
  const Expr unlike = op("Log", {determinant / (area_a * area_b * 4.0F + tiny) + kTiny}) * 0.5F;
  return 1.0F - op("Sqrt", {1.0F - op("Exp", {op("Neg", {clip(apart + unlike, kTiny, 100)})}) + kTiny});
}

Expr rotated_survivors(const Anchors& anchors, const RowSelection& selection) {
  constexpr std::int64_t kMostCompared = 3000;  // Every pair of them takes memory.
  const Expr scores = anchors.best_scores();
  const Expr passing = op("ReduceSum", {cast(scores > selection.conf, ElementType::int64), 1});
  const Expr count = smaller(op("Max", {reshape(max_along(passing, 0), {1}), 1}), kMostCompared);
  const Ranked best = top(scores, count);
  const Anchors boxes = anchors.chosen(best.indices);

  const Expr rank = unsqueeze(count_up(count), 0);
  Expr beats = op("And", {overlaps(boxes) > selection.iou, transpose(rank, {1, 0}) < rank});
  if (!selection.agnostic) beats = op("And", {beats, op("Equal", {boxes.labels(), across(boxes.labels())})});
  const Expr unbeaten = 1.0F - reshape(max_along(to_float(beats), 1), {0, -1});
  const Expr kept = best.values * to_float(best.values > selection.conf) * unbeaten;
  return op("ScatterElements", {filled_like(0, scores), best.indices, kept}, {integer_attribute("axis", 1)});
}

}  // namespace

void append_nms(GraphModel& model, const RowSelection& selection) {
  rebuild_outputs(model, "nms", [&](const Expr& /*input*/, Exprs& outputs) {
    const Anchors anchors = anchors_of(outputs.front(), selection);
    const Expr scores = selection.rotated ? rotated_survivors(anchors, selection) : survivors(anchors, selection);
    const Ranked best = top(scores, smaller(anchors.count(), selection.max_det));
    const Anchors kept = anchors.chosen(best.indices);
    outputs.front() = kept.final_rows(best.values, kept.labels()) * unsqueeze(to_float(best.values > 0.0F), 2);
  });
}

void append_best_pairs(GraphModel& model, const RowSelection& selection) {
  rebuild_outputs(model, "best", [&](const Expr& /*input*/, Exprs& outputs) {
    const Anchors all = anchors_of(outputs.front(), selection);
    const Expr count = smaller(all.count(), selection.max_det);
    const Ranked by_anchor = top(all.best_scores(), count);
    const Anchors anchors = all.chosen(by_anchor.indices);  // The best pairs are among theirs.
    if (selection.agnostic) {
      outputs.front() = anchors.final_rows(by_anchor.values, anchors.labels());
      return;
    }
    const Ranked pairs = top(reshape(anchors.scores(), {0, -1}), count);
    const Expr anchor = pairs.indices / selection.classes;
    const Expr labels = unsqueeze(pairs.indices - anchor * selection.classes, 2);
    outputs.front() = anchors.chosen(anchor).final_rows(pairs.values, labels);
  });
}

}  // namespace tercel
