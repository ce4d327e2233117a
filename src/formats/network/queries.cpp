#include "formats/network/queries.h"
#include <cmath>
#include <numbers>
#include <numeric>
#include "base/error.h"
#include "base/limits.h"
#include "formats/network/layers.h"

namespace tercel {

Expr rows_of_best_classes(const Expr& boxes, const Expr& logits, std::int64_t classes) {
  const Expr scores = slice(softmax(logits, -1), 2, 0, classes);
  return detr_rows(boxes, max_along(scores, 2), argmax_along(scores, 2));
}

Expr logit(const Expr& x) {
  constexpr float kNearest = 1e-5F;
  return op("Log", {clip(x, kNearest, 1) / clip(1.0F - x, kNearest, 1)});
}

Expr boxes_between(const Expr& first, const Expr& last) { return concat({(first + last) / 2.0F, last - first}, 2); }

Expr clipped_to_picture(const Expr& boxes) {
  const Exprs box = split_evenly(boxes, 2, 2);
  const Expr half = box[1] * 0.5F;
  return boxes_between(clip(box[0] - half, 0, 1), clip(box[0] + half, 0, 1));
}

Expr sine_code(const Expr& turns, std::int64_t rank, std::int64_t width) {
  std::vector<float> periods(width / 2);
  for (std::size_t i = 0; i < periods.size(); ++i)
    periods[i] = std::pow(10000.0F, static_cast<float>(i) / static_cast<float>(periods.size()));
  const Expr divisors = turns.constant(Tensor::of({std::ssize(periods), 1}, periods));
  const Expr angles = op("Unsqueeze", {turns * (2 * std::numbers::pi_v<float>), Index{rank, rank + 1}}) / divisors;
  Operands sizes(rank, 0);
  sizes.emplace_back(width);
  return reshape(concat({op("Sin", {angles}), op("Cos", {angles})}, rank + 1), sizes);
}

Expr pixel_code(const Expr& map, const std::vector<float>& frequencies) {
  const Expr omega = map.constant(Tensor::of({std::ssize(frequencies)}, frequencies));
  const Grid grid = grid_of(map);
  const Expr down = reshape(grid.rows, {-1, 1}) * omega;
  const Expr across = reshape(grid.columns, {-1, 1}) * omega;
  return concat({op("Sin", {down}), op("Cos", {down}), op("Sin", {across}), op("Cos", {across})}, 1);
}

Expr Proposals::logits() const {
  constexpr float kSaturated = 1e4F;  // Its sigmoid is 1, like that of infinity, and it fits a float16.
  return op("Where", {valid > 0.5F, logit(boxes), kSaturated});
}

Proposals propose_boxes(const Exprs& maps) {
  constexpr float kMargin = 0.01F;
  Exprs levels;
  for (const Expr& map : maps) {
    const Grid grid = grid_of(map);
    const auto center = [&](const Expr& cells, int axis) {
      return reshape((cells + 0.5F) / to_float(size_of(map, axis)), {-1, 1});
    };
    const Expr centers = concat({center(grid.columns, 3), center(grid.rows, 2)}, 1);
    const float side = std::ldexp(0.05F, static_cast<int>(levels.size()));
    levels.push_back(concat({centers, expand(side, {op("Shape", {centers})})}, 1));
  }
  const Expr boxes = concat(levels, 0);
  const Expr inside = to_float(op("And", {boxes > kMargin, boxes < 1 - kMargin}));
  return {boxes, op("ReduceMin", {inside}, {integers_attribute("axes", {1})})};
}

Expr likeliest_tokens(const Expr& logits, std::int64_t count) {
  const Expr best = reshape(max_along(logits, 2), {0, -1});
  return top(best, smaller(size_of(best, 1), count)).indices;
}

Expr sample_around(const Expr& boxes, const Expr& offsets, const Expr& logits, const Exprs& values,
                   const Sampling& sampling) {
  const auto& [width, heads, points, reach] = sampling;
  const auto is_sound = [](std::int64_t count) { return count >= 1 && count <= limits::kInputSide; };
  if (!is_sound(heads) || width % heads != 0 || points.size() != values.size() ||
      !std::ranges::all_of(points, is_sound))
    fail(ErrorKind::model, "its heads and points do not fit {} maps of {} channels", values.size(), width);
  const std::int64_t all_points = std::reduce(points.begin(), points.end());
  const Expr count = size_of(boxes, 1);
  // To [batch * heads, queries, ...], so that each head samples its own channels.
  const auto by_head = [&](const Expr& x, std::int64_t each) {
    return reshape(transpose(reshape(x, {0, 0, heads, each}), {0, 2, 1, 3}), {-1, count, each});
  };

  std::vector<float> steps;
  for (const std::int64_t each : points) steps.insert(steps.end(), each, reach / static_cast<float>(each));
  const Exprs box = split_evenly(reshape(boxes, {0, 0, 1, 1, 4}), 4, 2);
  const Expr shares =
      reshape(offsets, {0, 0, heads, all_points, 2}) * boxes.constant(Tensor::of({all_points, 1}, steps));
  const Expr places = box[0] + shares * box[1];
  const Expr grids = reshape(by_head(places * 2.0F - 1.0F, all_points * 2), {0, 0, -1, 2});
  const Expr weights = softmax(by_head(logits, all_points), -1);

  Exprs samples;
  for (std::int64_t first = 0; const Expr& map : values) {
    const std::int64_t end = first + points[samples.size()];
    samples.push_back(op("GridSample", {reshape(map, {-1, width / heads, slice(op("Shape", {map}), 0, 2)}),
                                        slice(grids, 2, std::exchange(first, end), end)}));
  }
  const Expr weighted = concat(samples, 3) * unsqueeze(weights, 1);
  return transpose(reshape(op("ReduceSum", {weighted, 3}), {-1, width, count}), {0, 2, 1});
}

Expr QueryChoice::rows_for(const Expr& masks) const {
  return concat({rows, to_float(op("Equal", {unsqueeze(queries, 2), count_up(size_of(masks, 1))}))}, 2);
}

QueryChoice best_pairs(const Expr& boxes, const Expr& scores, std::int64_t classes, const Operand& count) {
  const Ranked best = top(reshape(scores, {0, -1}), count);
  const Expr query = best.indices / classes;
  const Expr label = best.indices - query * classes;
  return {query, detr_rows(take_rows(boxes, query), unsqueeze(best.values, 2), unsqueeze(label, 2))};
}

}  // namespace tercel
