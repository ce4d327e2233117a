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
  Expr labels() const { return to_float(argmax_along(scores(), 2)); }
  /// [batch, anchors].
  Expr best_scores() const { return reshape(max_along(scores(), 2), {0, -1}); }

  /// Corners; of a rotated box, the centre and size.
  Expr boxes() const { return slice(rows_, 2, 0, 4); }

  /// `scores` is [batch, anchors].
  Expr final_rows(const Expr& scores, const Expr& labels) const {
    Exprs parts{boxes(), unsqueeze(scores, 2), labels};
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

// The next two give each anchor's score, or 0 if it is not kept.

Expr survivors(const Anchors& anchors, const RowSelection& selection) {
  constexpr float kClassOffset = 7680;  // Keeps the boxes of different classes apart, as in prediction.
  const Expr boxes = selection.agnostic ? anchors.boxes() : anchors.boxes() + anchors.labels() * kClassOffset;
  const Expr scores = unsqueeze(anchors.best_scores(), 1);
  const Expr kept = op("NonMaxSuppression", {boxes, scores, selection.max_det, selection.iou, selection.conf});
  return reshape(op("ScatterND", {expand(0.0F, {op("Shape", {scores})}), kept, op("GatherND", {scores, kept})}),
                 {0, -1});
}

/// [batch, boxes, boxes]: ProbIoU, which compares boxes as Gaussians.
Expr overlaps(const Anchors& boxes) {
  constexpr float kTiny = 1e-7F;
  const auto square = [](const Expr& x) { return x * x; };
  const Expr along = square(boxes.column(2)) / 12.0F;
  const Expr aside = square(boxes.column(3)) / 12.0F;
  const Expr cosine = op("Cos", {boxes.angles()});
  const Expr sine = op("Sin", {boxes.angles()});
  const auto summed = [](const Expr& each) { return each + across(each); };
  const Expr xx = summed(along * square(cosine) + aside * square(sine));
  const Expr yy = summed(along * square(sine) + aside * square(cosine));
  const Expr xy = summed((along - aside) * cosine * sine);
  const Expr dx = boxes.column(0) - across(boxes.column(0));
  const Expr dy = boxes.column(1) - across(boxes.column(1));

  const Expr determinant = xx * yy - square(xy);
  const Expr spread = op("Sqrt", {along * aside});
  const Expr apart = (yy * square(dx) + xx * square(dy) - xy * dx * dy * 2.0F) / (determinant + kTiny) * 0.25F;
  const Expr unlike = op("Log", {determinant / (spread * across(spread) * 4.0F + kTiny) + kTiny}) * 0.5F;
  return 1.0F - op("Sqrt", {1.0F - op("Exp", {op("Neg", {clip(apart + unlike, kTiny, 100)})}) + kTiny});
}

Expr rotated_survivors(const Anchors& anchors, const RowSelection& selection) {
  constexpr float kMostCompared = 3000;  // Every pair of them takes memory.
  const Expr scores = anchors.best_scores();
  const Expr passing = op("ReduceSum", {to_float(scores > selection.conf), 1});
  const Expr count = cast(clip(reshape(max_along(passing, 0), {1}), 1, kMostCompared), ElementType::int64);
  const Ranked best = top(scores, count);
  const Anchors boxes = anchors.chosen(best.indices);

  const Expr rank = unsqueeze(count_up(count), 0);
  Expr beats = op("And", {overlaps(boxes) > selection.iou, transpose(rank, {1, 0}) < rank});
  if (!selection.agnostic) beats = op("And", {beats, op("Equal", {boxes.labels(), across(boxes.labels())})});
  const Expr unbeaten = 1.0F - reshape(max_along(to_float(beats), 1), {0, -1});
  const Expr kept = best.values * to_float(best.values > selection.conf) * unbeaten;
  return op("ScatterElements", {expand(0.0F, {op("Shape", {scores})}), best.indices, kept},
            {integer_attribute("axis", 1)});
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
    const Expr labels = unsqueeze(to_float(pairs.indices - anchor * selection.classes), 2);
    outputs.front() = anchors.chosen(anchor).final_rows(pairs.values, labels);
  });
}

}  // namespace tercel
