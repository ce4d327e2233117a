// The operators that move elements by a fixed rule.

#include "cpu/ops/layout.h"

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"
#include "graph/rearrange.h"

namespace tercel::cpu {
namespace {

Tensor gathered(const Operands& in, const Shape& shape, const Strided& from) {
  Tensor y = in.make(from.tensor.type(), shape);
  copy_elements(shape, from, {y, strides_of(shape)});
  return y;
}

Tensors reshape(const Operands& in) {
  Shape shape = in.integers(1);
  for (std::size_t axis = 0; axis < shape.size() && in.node.integer("allowzero", 0) == 0; ++axis) {
    if (shape[axis] == 0) shape[axis] = in[0].shape()[checked_axis(static_cast<Extent>(axis), in[0].rank())];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = static_cast<Extent>(in[0].count()) / std::max<Extent>(count_of(shape), 1);
  }
  return {in[0].reshaped(shape)};
}

Tensors flatten(const Operands& in) {
  const Shape& shape = in[0].shape();
  const std::size_t axis = in.node.integer("axis", 1) == std::ssize(shape) ? shape.size() : in.axis(1);
  return {in[0].reshaped({count_of(shape, 0, axis), count_of(shape, axis)})};
}

Tensors squeeze(const Operands& in) {
  Shape shape = in[0].shape();
  const Index axes = in.integers(1, "axes");
  if (axes.empty()) std::erase(shape, 1);
  for (const Extent axis : axes) {
    Extent& size = shape[checked_axis(axis, shape.size())];
    require(size == 1, "it squeezes an axis of size {}", size);
    size = -1;
  }
  std::erase(shape, -1);
  return {in[0].reshaped(shape)};
}

Tensors unsqueeze(const Operands& in) {
  const Index axes = in.integers(1, "axes");
  Shape shape(in[0].rank() + axes.size(), -1);
  for (const Extent axis : axes)
    require(std::exchange(shape[checked_axis(axis, shape.size())], 1) == -1, "it names an axis twice");
  for (const Extent size : in[0].shape()) *std::ranges::find(shape, -1) = size;
  return {in[0].reshaped(shape)};
}

Tensors concat(const Operands& in) {
  const std::size_t axis = in.axis(0);
  Shape shape = in[0].shape();
  Extent total = 0;
  for (std::size_t i = 0; i < in.count(); ++i) {
    const Shape& part = in.like_first(i).shape();
    shape[axis] = part.size() == shape.size() ? part[axis] : 0;
    if (part != shape || __builtin_add_overflow(total, shape[axis], &total))
      fail(ErrorKind::model, "the shapes {} and {} cannot be joined", to_string(in[0].shape()), to_string(part));
  }
  shape[axis] = total;
  const Tensor y = in.make(in[0].type(), shape);
  Strided to{y, strides_of(shape)};
  for (std::size_t i = 0; i < in.count(); ++i) {
    copy_elements(in[i].shape(), {in[i], strides_of(in[i].shape())}, to);
    to.offset += in[i].shape()[axis] * to.strides[axis];
  }
  return {y};
}

Tensors split_into_parts(const Operands& in) {
  const std::size_t axis = in.axis(0);
  Shape shape = in[0].shape();
  Strided from{in[0], strides_of(shape)};
  Tensors parts;
  for (const Extent length : split_lengths(in, shape[axis])) {
    shape[axis] = length;
    parts.push_back(gathered(in, shape, from));
    from.offset += length * from.strides[axis];
  }
  return parts;
}

Tensors slice(const Operands& in) {
  Strided from{in[0], strides_of(in[0].shape())};
  Shape shape;
  for (const Cut& cut : slice_cuts(in, in[0].shape())) {
    Extent& stride = from.strides[shape.size()];
    from.offset += cut.first * stride;
    stride *= cut.step;
    shape.push_back(cut.count);
  }
  return {gathered(in, shape, from)};
}

Tensors expand(const Operands& in) {
  const Shape shape = broadcast_shape(in[0].shape(), in.integers(1));
  if (shape == in[0].shape()) return {in[0]};
  return {gathered(in, shape, {in[0], broadcast_strides(in[0].shape(), shape)})};
}

Tensors tile(const Operands& in) {
  const Index repeats = in.integers(1);
  require(repeats.size() == in[0].rank(), "it has {} counts for {} axes", repeats.size(), in[0].rank());
  const Index dense = strides_of(in[0].shape());
  Shape shape;
  Shape pairs;
  Index strides;
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    pairs.insert(pairs.end(), {repeats[axis], in[0].shape()[axis]});
    strides.insert(strides.end(), {0, dense[axis]});
    shape.push_back(count_of(pairs, 2 * axis));
  }
  return {gathered(in, pairs, {in[0], strides}).reshaped(shape)};
}

/// The place inside an axis of this size that a padded place shows, or -1 for the constant.
Extent padded_source(Extent place, Extent size, std::string_view mode) {
  if (place >= 0 && place < size) return place;
  if (mode == "constant") return -1;
  require(size > 0, "it pads an empty axis with its own elements");
  if (mode == "edge" || size == 1) return std::clamp<Extent>(place, 0, size - 1);
  if (mode == "wrap") return (place % size + size) % size;
  require(mode == "reflect", "it has the mode '{}'", mode);
  const Extent folded = std::abs(place) % (2 * size - 2);
  return folded < size ? folded : 2 * size - 2 - folded;
}

Shape padded_shape(Shape shape, std::size_t axis, Extent before, Extent after) {
  require(std::in_range<std::int32_t>(before) && std::in_range<std::int32_t>(after) &&
              !__builtin_add_overflow(shape[axis], before + after, &shape[axis]),
          "it pads by too much");
  return shape;
}

Tensor padded_along(const Operands& in, const Tensor& x, std::size_t axis, Extent before, Extent after) {
  const std::string mode = in.node.text("mode", "constant");
  const Tensor value = in.has(2) && in[2].count() > 0 ? in.like_first(2) : in.zeros(x.type(), {});
  const Extent size = x.shape()[axis];
  const Shape shape = padded_shape(x.shape(), axis, before, after);
  Tensor y = in.make(x.type(), shape);
  const AroundAxis to(shape, axis);
  const Extent cut = std::max<Extent>(-before, 0);  // A negative pad goes first, and the padding repeats what is left.
  const Extent left = size - cut - std::max<Extent>(-after, 0);
  Index sources(to.outer > 0 ? to.length : 0);
  for (Extent i = 0; i < std::ssize(sources); ++i) {
    const Extent source = padded_source(i - before - cut, left, mode);
    sources[i] = source < 0 ? source : source + cut;
  }
  with_type(x.type(), [&]<class T>(T) {
    T* next = y.elements<T>().data();
    for (Extent block = 0; block < to.outer; ++block) {
      for (const Extent source : sources) {
        next = source < 0 ? std::fill_n(next, to.inner, value.elements<T>().front())
                          : std::copy_n(x.elements<T>().data() + (block * size + source) * to.inner, to.inner, next);
      }
    }
  });
  return y;
}

Tensors pad(const Operands& in) {
  const Index pads = in.integers(1);
  const Index axes = in.has(3) ? in.integers(3) : axes_of(in[0].rank());
  require(pads.size() == 2 * axes.size(), "it has {} pads for {} axes", pads.size(), axes.size());
  Shape result = in[0].shape();
  for (std::size_t i = 0; i < axes.size(); ++i)
    result = padded_shape(result, checked_axis(axes[i], in[0].rank()), pads[i], pads[axes.size() + i]);
  Tensor::byte_size(in[0].type(), result);  // Refuses it before the first axes have filled the memory.

  Tensor y = in[0];
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Extent after = pads[axes.size() + i];
    if (pads[i] != 0 || after != 0) y = padded_along(in, y, checked_axis(axes[i], y.rank()), pads[i], after);
  }
  return {y};
}

Extent block_size(const Operands& in) {
  const Extent block = in.node.integer("blocksize", 0);
  require(in[0].rank() == 4 && block > 0 && std::in_range<std::int16_t>(block), "its blocks do not fit its input");
  return block;
}

bool has_channels_outermost(const Operands& in) { return in.node.text("mode", "DCR") == "CRD"; }

Tensors depth_to_space(const Operands& in) {
  const Extent block = block_size(in);
  const Shape& s = in[0].shape();
  const Extent channels = s[1] / (block * block);
  const Tensor y = has_channels_outermost(in)
                       ? permuted(in, in[0].reshaped({s[0], channels, block, block, s[2], s[3]}), {0, 1, 4, 2, 5, 3})
                       : permuted(in, in[0].reshaped({s[0], block, block, channels, s[2], s[3]}), {0, 3, 4, 1, 5, 2});
  return {y.reshaped({s[0], channels, count_of({s[2], block}), count_of({s[3], block})})};
}

Tensors space_to_depth(const Operands& in) {
  const Extent block = block_size(in);
  const Shape& s = in[0].shape();
  const Tensor y = permuted(in, in[0].reshaped({s[0], s[1], s[2] / block, block, s[3] / block, block}),
                            has_channels_outermost(in) ? Index{0, 1, 3, 5, 2, 4} : Index{0, 3, 5, 1, 2, 4});
  return {y.reshaped({s[0], count_of({s[1], block, block}), s[2] / block, s[3] / block})};
}

Tensors triangle(const Operands& in) {
  const Tensor y = in.copy(in[0]);
  const Extent diagonal = in.has(1) ? in.integer(1) : 0;
  const bool is_upper = in.node.integer("upper", 1) != 0;
  const Extent rows = y.shape()[checked_axis(-2, y.rank())];
  const Extent columns = y.shape().back();
  with_type(y.type(), [&]<class T>(T) {
    for (Extent i = 0; T& value : y.elements<T>()) {
      const Extent above = i % columns - i / columns % rows;
      if (is_upper ? above < diagonal : above > diagonal) value = 0;
      ++i;
    }
  });
  return {y};
}

Tensors identity(const Operands& in) { return {in[0]}; }

const char* lacks_in_dropout(const Node& node) {
  const bool may_train = node.inputs.size() > 2 && !node.inputs[2].empty();
  return may_train || (node.outputs.size() > 1 && !node.outputs[1].empty()) ? "a mask or a training mode" : nullptr;
}

constexpr Table<Operator> kLayoutOperators{
    {"Concat", concat},
    {.name = "DepthToSpace", .evaluate = depth_to_space, .rank = 4},
    {.name = "Dropout", .evaluate = identity, .lacks = lacks_in_dropout},
    {"Expand", expand},
    {"Flatten", flatten},
    {"Identity", identity},
    {"Pad", pad},
    {"Reshape", reshape},
    {"Slice", slice},
    {.name = "SpaceToDepth", .evaluate = space_to_depth, .rank = 4},
    {"Split", split_into_parts},
    {"Squeeze", squeeze},
    {"Tile", tile},
    {"Transpose",
     [](const Operands& in) -> Tensors { return {permuted(in, in[0], permutation_of(in.node, in[0].rank()))}; }},
    {"Trilu", triangle},
    {"Unsqueeze", unsqueeze},
};

}  // namespace

Index split_lengths(const Operands& in, Extent size) {
  const Extent parts = std::ssize(in.node.outputs);
  require(parts > 0, "it has no output");
  Index lengths = in.integers(1, "split");
  if (lengths.empty()) {
    lengths.assign(parts, size / parts + (size % parts != 0 ? 1 : 0));
    lengths.back() = size - count_of({lengths.front(), parts - 1});
  }
  Extent rest = size;
  for (const Extent length : lengths) {
    require(length >= 0 && length <= rest, "its parts do not add up to {}", size);
    rest -= length;
  }
  require(rest == 0 && std::ssize(lengths) == parts, "its parts do not add up to {}", size);
  return lengths;
}

std::vector<Cut> slice_cuts(const Operands& in, const Shape& shape) {
  const Index starts = in.integers(1, "starts");
  const Index ends = in.integers(2, "ends");
  const Index axes = in.integers(3, "axes", axes_of(starts.size()));
  const Index steps = in.has(4) ? in.integers(4) : Index(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its lists differ in length");

  std::vector<Cut> cuts(shape.size());
  std::ranges::transform(shape, cuts.begin(), [](Extent size) { return Cut{.count = size}; });
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(steps[i] != 0, "it has a step of 0");
    const std::size_t axis = checked_axis(axes[i], shape.size());
    const Extent size = shape[axis];
    if (size == 0) continue;
    const Extent step = std::clamp(steps[i], -size, size);
    const Extent last = step > 0 ? size : size - 1;
    const Extent first = std::clamp<Extent>(starts[i] < 0 ? starts[i] + size : starts[i], 0, last);
    const Extent end = std::clamp<Extent>(ends[i] < 0 ? ends[i] + size : ends[i], step > 0 ? 0 : -1, last);
    const Extent distance = step > 0 ? end - first : first - end;
    cuts[axis] = {first, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0, step};
  }
  return cuts;
}

Index permutation_of(const Node& node, std::size_t rank) {
  Index order = transpose_order(node, rank);
  require(std::ranges::is_permutation(order, axes_of(rank)), "its order is not one of {} axes", rank);
  return order;
}

Tensor permuted(const Operands& in, const Tensor& x, const Index& order) {
  return gathered(in, reordered(x.shape(), order), {x, reordered(strides_of(x.shape()), order)});
}

std::span<const Operator> layout_operators() { return kLayoutOperators; }

}  // namespace tercel::cpu
