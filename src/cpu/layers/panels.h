#pragma once

#include <memory>

#include "cpu/layers/workspace.h"

namespace tercel::cpu {

/// A matrix that lies anywhere in memory.
struct MatrixView {
  const float* data;
  Extent row_step;
  Extent column_step;
};

/// The floats that a matrix takes as the right side of a Product.
inline Extent packed_size(const Kernels& kernels, Extent depth, Extent columns) {
  return depth * round_up(columns, kernels.lanes);
}

/// Writes a matrix in that form. One of its steps is 1.
void pack_panels(const Kernels& kernels, MatrixView from, Extent depth, Extent columns, float* to);

/// Memory for weights, which starts undefined. Throws if it is past the limit for a tensor.
std::shared_ptr<float> allocate_weights(const Shape& shape);

/// How a product is cut into tasks: blocks of rows, each in parts of whole panels.
class Blocking {
 public:
  /// A block has at most `most_rows` rows, which is a multiple of `kTileRows`.
  Blocking(const Kernels& kernels, Extent rows, Extent most_rows, Extent columns, int threads);

  struct Block {
    Extent first_row;
    Extent rows;
    Extent first_column;
    Extent columns;
  };

  Extent count() const { return blocks_ * parts_; }
  Extent most_rows() const { return divide_up(tiles_, blocks_) * kTileRows; }
  Block operator[](Extent task) const;

 private:
  Extent rows_;
  Extent columns_;
  Extent panel_;
  Extent tiles_;
  Extent blocks_;
  Extent parts_ = 1;
};

/// The rows of this depth that one block of a product should have, so that it stays in the cache.
Extent rows_in_cache(Extent depth);

}  // namespace tercel::cpu
