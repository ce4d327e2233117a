#include "cpu/layers/elementwise.h"

#include "cpu/layers/moving.h"

namespace tercel::cpu {
namespace {

/// The loops in the order in which the last operand lies in memory. In the innermost, each steps by 0 or 1.
template <std::size_t N>
std::vector<Loop<N>> loops_for(const Shape& shape, const std::array<const Operand*, N>& operands) {
  Index order = axes_of(shape.size());
  std::ranges::stable_sort(order, std::greater(), [&](Extent axis) { return operands.back()->strides[axis]; });
  std::array<Index, N> strides;
  for (std::size_t i = 0; i < N; ++i) strides[i] = reordered(operands[i]->strides, order);
  std::vector<Loop<N>> loops = loops_over(reordered(shape, order), strides);
  if (std::ranges::max(loops.back().steps) > 1) loops.emplace_back();
  return loops;
}

/// Calls `visit(offsets, rows, columns)` for pieces that together make up the loops.
template <std::size_t N>
void for_each_piece(const std::vector<Loop<N>>& loops, Workspace& workspace, auto visit) {
  constexpr Extent kPiece = 4096;  // Floats.
  const Loop<N> columns = loops.back();
  const Loop<N> rows = loops[loops.size() - 2];
  if (columns.count == 0) return;
  const auto outer = std::span(loops).first(loops.size() - 2);
  const Extent width = std::min(columns.count, kPiece);
  const Extent height = std::min(rows.count, kPiece / width);
  const Extent across = divide_up(columns.count, width);
  const Extent pieces = divide_up(rows.count, height) * across;
  workspace.for_ranges(turns_of(outer) * pieces, width * height, [&](Extent first, Extent count) {
    for (Extent index = first; index < first + count; ++index) {
      Offsets<N> at = offsets_at(outer, index / pieces);
      const Extent top = index % pieces / across * height;
      const Extent left = index % across * width;
      for (std::size_t i = 0; i < N; ++i) at[i] += top * rows.steps[i] + left * columns.steps[i];
      visit(at, Loop<N>{std::min(height, rows.count - top), rows.steps},
            Loop<N>{std::min(width, columns.count - left), columns.steps});
    }
  });
}

/// Calls `apply(in, out, rows, columns)` on the tensor's last axis.
Tensor by_rows(const Tensor& in, Workspace& workspace, auto apply) {
  Tensor out = workspace.floats(in.shape());
  const Extent columns = in.shape().back();
  workspace.for_ranges(in.count() == 0 ? 0 : static_cast<Extent>(in.count()) / columns, columns,
                       [&](Extent first, Extent rows) {
                         apply(ConstRows{in.elements<const float>().data() + first * columns, columns},
                               Rows{out.elements<float>().data() + first * columns, columns}, rows, columns);
                       });
  return out;
}

}  // namespace

Operand operand_of(const Tensor& tensor, const Shape& shape) {
  require(tensor.type() == ElementType::float32, "its input is not float32");
  return {tensor.elements<float>().data(), broadcast_strides(tensor.shape(), shape)};
}

Operand operand_of(const Map& map, const Shape& shape) {
  Index strides = broadcast_strides(shape_of(map), shape);
  std::ranges::transform(std::span(strides).last(4), strides_of(map), strides.end() - 4,
                         [](Extent dense, Extent stride) { return dense == 0 ? 0 : stride; });
  return {map.data, strides};
}

void combine(const Kernels& kernels, Combination::Kind kind, const Shape& shape, const std::array<Operand, 2>& operands,
             const Operand& out, Workspace& workspace) {
  const Operand& a = operands[0];
  const Operand& b = operands[1];
  for_each_piece(loops_for<3>(shape, {&a, &b, &out}), workspace, [&](Offsets<3> at, Loop<3> rows, Loop<3> columns) {
    kernels.combine({kind,
                     {{{a.data + at[0], rows.steps[0]}, {b.data + at[1], rows.steps[1]}}},
                     {columns.steps[0] == 1, columns.steps[1] == 1},
                     rows.count,
                     columns.count,
                     {out.data + at[2], rows.steps[2]}});
  });
}

void activate(const Kernels& kernels, Activation activation, const Shape& shape, const Operand& in, const Operand& out,
              Workspace& workspace) {
  for_each_piece(loops_for<2>(shape, {&in, &out}), workspace, [&](Offsets<2> at, Loop<2> rows, Loop<2> columns) {
    kernels.activate(activation, {in.data + at[0], rows.steps[0]}, {out.data + at[1], rows.steps[1]}, rows.count,
                     columns.count);
  });
}

Tensor round_to(const Kernels& kernels, Coding coding, const Tensor& in, Workspace& workspace) {
  require(in.type() == ElementType::float32, "its input is not float32");
  Tensor out = workspace.floats(in.shape());
  const Tensor codes = workspace.arena().make(ElementType::uint8, in.shape());
  workspace.for_ranges(static_cast<Extent>(in.count()), 1, [&](Extent first, Extent count) {
    const Rows between{.codes = codes.elements<std::uint8_t>().data() + first, .coding = coding};
    kernels.convert({in.elements<const float>().data() + first}, between, 1, count);
    kernels.convert(between, {out.elements<float>().data() + first}, 1, count);
  });
  return out;
}

Tensor softmax(const Kernels& kernels, const Tensor& in, std::size_t axis, Workspace& workspace) {
  require(in.type() == ElementType::float32, "its input is not float32");
  Index order = axes_of(in.rank());
  std::swap(order[axis], order.back());
  const Tensor out = by_rows(
      permute(kernels, in, order, workspace), workspace,
      [&](ConstRows from, Rows to, Extent rows, Extent columns) { kernels.softmax(from, to, rows, columns, 1); });
  return permute(kernels, out, order, workspace);
}

Tensor layer_norm(const Kernels& kernels, const Tensor& in, std::span<const float> gain, std::span<const float> bias,
                  float epsilon, Workspace& workspace) {
  require(in.type() == ElementType::float32 && in.rank() > 0 && in.shape().back() == std::ssize(gain) &&
              gain.size() == bias.size(),
          "its weights do not fit its input");
  return by_rows(in, workspace, [&](ConstRows from, Rows to, Extent rows, Extent columns) {
    kernels.layer_norm(from, to, rows, columns, gain.data(), bias.data(), epsilon);
  });
}

}  // namespace tercel::cpu
