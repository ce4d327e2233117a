#pragma once

#include <cstdint>
#include "graph/expr.h"

namespace tercel {

// What the detectors of DETR's family share. Boxes are [batch, queries, 4]: centre and size, in 0..1.

/// [batch, chosen, 6] for Layout::detr_rows, from scores and labels [batch, chosen, 1].
inline Expr detr_rows(const Expr& boxes, const Expr& scores, const Expr& labels) {
  return concat({boxes, scores, to_float(labels)}, 2);
}

/// The same, with each query's best class. `logits` has one more than `classes`, for "no object".
Expr rows_of_best_classes(const Expr& boxes, const Expr& logits, std::int64_t classes);

/// The inverse of the sigmoid, kept finite.
Expr logit(const Expr& x);

/// From the top left and bottom right corners, each [batch, queries, 2].
Expr boxes_between(const Expr& first, const Expr& last);
Expr clipped_to_picture(const Expr& boxes);

/// Gives each value of the last axis, in turns, `width` values in a new one: a sine and a cosine for each frequency.
Expr sine_code(const Expr& turns, std::int64_t rank, std::int64_t width);

/// [pixels, 4 x frequencies]: the sines and then the cosines of each pixel's row, and the same of its column.
Expr pixel_code(const Expr& map, const std::vector<float>& frequencies);

/// A box for each pixel of a pyramid of maps.
struct Proposals {
  Expr boxes;  ///< [pixels, 4].
  Expr valid;  ///< [pixels, 1]: 1, or 0 at the very border.

  Expr logits() const;
};
Proposals propose_boxes(const Exprs& maps);

/// The indices, [batch, count], of the tokens whose best class has the highest logits.
Expr likeliest_tokens(const Expr& logits, std::int64_t count);

struct Sampling {
  std::int64_t width = 0;
  std::int64_t heads = 0;
  Index points;        ///< For each level.
  float reach = 0.5F;  ///< How far an offset of `points` goes, in the box's sides.
};

/// Deformable attention: each query mixes a few points of each map of `values`, sampled around its box.
Expr sample_around(const Expr& boxes, const Expr& offsets, const Expr& logits, const Exprs& values,
                   const Sampling& sampling);

/// The best pairs of a query and a class, best first.
struct QueryChoice {
  Expr queries;  ///< [batch, chosen].
  Expr rows;     ///< As `detr_rows` gives them.

  /// With coefficients that pick each row's own mask from [batch, queries, height, width].
  Expr rows_for(const Expr& masks) const;
};
QueryChoice best_pairs(const Expr& boxes, const Expr& scores, std::int64_t classes, const Operand& count);

}  // namespace tercel
