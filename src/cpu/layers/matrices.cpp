#include "cpu/layers/matrices.h"

#include "cpu/ops/products.h"

namespace tercel::cpu {
namespace {

const float* floats_of(const Tensor& tensor) {
  require(tensor.type() == ElementType::float32, "its input is not float32");
  return tensor.elements<const float>().data();
}

/// Each matrix of a stack, packed.
class PackedStack {
 public:
  PackedStack(const Kernels& kernels, const Tensor& stack, Extent depth, Extent columns, Workspace& workspace)
      : size_(packed_size(kernels, depth, columns)) {
    const float* from = floats_of(stack);
    const Extent matrices = depth == 0 ? 0 : static_cast<Extent>(stack.count()) / (depth * columns);
    memory_ = workspace.floats({matrices, size_});
    workspace.for_ranges(matrices, size_, [&](Extent first, Extent count) {
      for (Extent i = first; i < first + count; ++i)
        pack_panels(kernels, {from + i * depth * columns, columns, 1}, depth, columns, (*this)[i]);
    });
  }

  float* operator[](Extent matrix) const { return memory_.elements<float>().data() + matrix * size_; }

 private:
  Extent size_;
  Tensor memory_;
};

double operations_of(const Stacks& stacks) {
  return 2 * static_cast<double>(count_of(stacks.result)) * static_cast<double>(stacks.depth);
}

}  // namespace

Linear::Linear(const Kernels& kernels, MatrixView weights, Extent depth, std::span<const float> bias,
               Activation activation)
    : kernels_(kernels),
      depth_(depth),
      columns_(std::ssize(bias)),
      bias_(padded_bias(kernels, bias)),
      activation_(activation),
      weights_(allocate_weights({packed_size(kernels, depth_, columns_)})) {
  pack_panels(kernels, weights, depth_, columns_, weights_.get());
}

Linear::Linear(const Kernels& kernels, const DotKernels& dots, const Filters& filters)
    : kernels_(kernels),
      depth_(filters.inputs),
      columns_(filters.outputs),
      narrow_(std::in_place, kernels, dots, filters) {}

Tensor Linear::run(const Tensor& in, const Tensor& before, const Tensor& after, Workspace& workspace) const {
  const Stacks stacks(in.shape(), {depth_, columns_});
  const float* left = floats_of(in);
  Tensor out = workspace.floats(stacks.result);
  const auto addend = [&](const Tensor& tensor) -> const float* {
    if (tensor.type() == ElementType::undefined) return nullptr;
    require(tensor.shape() == out.shape(), "the tensors that it adds differ in shape");
    return floats_of(tensor);
  };
  const std::array addends{addend(before), addend(after)};
  if (out.count() == 0) return out;
  const Extent rows = static_cast<Extent>(out.count()) / columns_;
  if (narrow_) {
    const auto column_of = [&](const Tensor& tensor, Extent channels) {
      return tensor.type() == ElementType::undefined ? HeldMap() : as_map(tensor.reshaped({1, rows, 1, channels}));
    };
    narrow_->run(column_of(in, depth_), column_of(out, columns_),
                 {column_of(before, columns_), column_of(after, columns_)}, workspace);
    return out;
  }

  // Weights this large come from memory, so each reading should serve many rows.
  constexpr Extent kWeightsInCache = 64 << 10;
  const Extent most_rows = depth_ * columns_ > kWeightsInCache ? 40 * kTileRows : rows_in_cache(depth_);
  const Blocking blocks(kernels_, rows, most_rows, columns_, workspace.threads());
  workspace.for_each(blocks.count(), 0, [&](Extent task, float* /*scratch*/) {
    const Blocking::Block block = blocks[task];
    const Extent corner = block.first_row * columns_ + block.first_column;
    const auto rows_of = [&](const float* data) { return ConstRows{data, columns_}.from_column(corner); };
    kernels_.multiply(
        {.left = {left + block.first_row * depth_, depth_},
         .right = weights_.get() + block.first_column * depth_,
         .rows = block.rows,
         .depth = depth_,
         .columns = block.columns,
         .out = {out.elements<float>().data() + corner, columns_},
         .finish = {bias_.data() + block.first_column, activation_, rows_of(addends[0]), rows_of(addends[1])}});
  });
  workspace.operations += operations_of(stacks);
  return out;
}

Tensor multiply(const Kernels& kernels, const Tensor& left, const Tensor& right, Workspace& workspace) {
  const Stacks stacks(left.shape(), right.shape());
  const Extent depth = stacks.depth;
  const Extent columns = stacks.columns;
  const float* rows = floats_of(left);
  Tensor out = workspace.floats(stacks.result);
  if (out.count() == 0) return out;
  const PackedStack packed(kernels, right, depth, columns, workspace);
  const int threads_each = static_cast<int>(divide_up(workspace.threads(), stacks.count()));
  const Blocking blocks(kernels, stacks.rows, rows_in_cache(depth), columns, threads_each);
  workspace.for_each(stacks.count() * blocks.count(), 0, [&](Extent task, float* /*scratch*/) {
    const Extent matrix = task / blocks.count();
    const Blocking::Block block = blocks[task % blocks.count()];
    const Offsets<2> at = stacks.operands_of(matrix);
    float* to = out.elements<float>().data() + (matrix * stacks.rows + block.first_row) * columns;
    kernels.multiply({.left = {rows + (at[0] * stacks.rows + block.first_row) * depth, depth},
                      .right = packed[at[1]] + block.first_column * depth,
                      .rows = block.rows,
                      .depth = depth,
                      .columns = block.columns,
                      .out = {to + block.first_column, columns}});
  });
  workspace.operations += operations_of(stacks);
  return out;
}

Tensor attend(const Kernels& kernels, const Tensor& queries, const Tensor& keys, const Tensor& values, float scale,
              Workspace& workspace) {
  constexpr Extent kRows = 4 * kTileRows;
  const Stacks scores(queries.shape(), keys.shape());
  const Stacks mixing(scores.result, values.shape());
  require(std::min({queries.rank(), keys.rank(), values.rank()}) >= 2 && scores.columns > 0,
          "its inputs are not matrices");
  const float* rows = floats_of(queries);
  Tensor out = workspace.floats(mixing.result);
  if (out.count() == 0) return out;
  const PackedStack packed_keys(kernels, keys, scores.depth, scores.columns, workspace);
  const PackedStack packed_values(kernels, values, mixing.depth, mixing.columns, workspace);
  const Extent blocks = divide_up(scores.rows, kRows);
  const Extent pitch = round_up(scores.columns, kernels.lanes);
  workspace.for_each(mixing.count() * blocks, kRows * pitch, [&](Extent task, float* weights) {
    const Extent matrix = task / blocks;
    const Extent first = task % blocks * kRows;
    const Extent count = std::min(kRows, scores.rows - first);
    const Offsets<2> mixed = mixing.operands_of(matrix);
    const Offsets<2> scored = scores.operands_of(mixed[0]);
    kernels.multiply({.left = {rows + (scored[0] * scores.rows + first) * scores.depth, scores.depth},
                      .right = packed_keys[scored[1]],
                      .rows = count,
                      .depth = scores.depth,
                      .columns = pitch,
                      .out = {weights, pitch}});
    kernels.softmax({weights, pitch}, {weights, pitch}, count, scores.columns, scale);
    kernels.multiply(
        {.left = {weights, pitch},
         .right = packed_values[mixed[1]],
         .rows = count,
         .depth = mixing.depth,
         .columns = mixing.columns,
         .out = {out.elements<float>().data() + (matrix * scores.rows + first) * mixing.columns, mixing.columns}});
  });
  workspace.operations += operations_of(scores) + operations_of(mixing);
  return out;
}

}  // namespace tercel::cpu
