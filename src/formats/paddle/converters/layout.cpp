#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

Lowered reshape_as_stated(const Call& call) { return op("Reshape", {call[0], call.list(1)}); }

Lowered flatten(const Call& call) {
  if (call.rank() == 0) return unsqueeze(call[0], 0);
  const std::int64_t first = axis_within(call.integer("start_axis", 1), call.rank());
  const std::int64_t last = axis_within(call.integer("stop_axis", 1), call.rank());
  Amounts sizes;
  for (std::int64_t axis = 0; const Amount& size : call.sizes()) {
    if (axis > first && axis <= last) {
      sizes.back() = sizes.back() * size;
    } else {
      sizes.push_back(size);
    }
    ++axis;
  }
  return reshape_to(call[0], sizes);
}

/// Paddle passes over an axis whose size is not 1.
Lowered squeeze(const Call& call) {
  std::set<std::int64_t> axes;
  for (const std::int64_t axis : call.rank() > 0 ? call.fixed(1) : Index()) axes.insert(axis_within(axis, call.rank()));
  for (std::int64_t axis = 0; call.fixed(1).empty() && axis < call.rank(); ++axis) axes.insert(axis);
  const std::int64_t dropped = call.rank() - std::ssize(call.result().shape);
  const Shape& shape = call.held().shape;
  if (std::ssize(axes) > dropped)
    std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] != 1 && shape[axis] != kDynamic; });
  if (std::ssize(axes) > dropped) std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] == kDynamic; });
  return axes.empty() || dropped == 0 ? call[0] : op("Squeeze", {call[0], Index(axes.begin(), axes.end())});
}

/// Each axis is counted in the result so far.
Lowered insert_axes(const Call& call) {
  Expr x = call[0];
  for (std::int64_t rank = call.rank(); const std::int64_t axis : call.fixed(1))
    x = unsqueeze(x, axis_within(axis, ++rank));
  return x;
}

Lowered permute(const Call& call) {
  Index order = call.integers("perm");
  for (std::int64_t& axis : order) axis = axis_within(axis, call.rank());
  return order.empty() ? call[0] : transpose(call[0], order);
}

Lowered join(const Call& call) { return concat(call.all(0), call.fixed_axis(1, call.rank())); }

Lowered stack(const Call& call) {
  Exprs parts;
  const std::int64_t axis = axis_within(call.integer("axis"), call.rank() + 1);
  for (const Expr& item : call.all(0)) parts.push_back(unsqueeze(item, axis));
  return concat(parts, axis);
}

std::size_t part_count(const Call& call) { return call.operation().results.at(0).size(); }

Lowered split_with_num(const Call& call) {
  return split_evenly(call[0], call.fixed_axis(1, call.rank()), part_count(call));
}

/// One section may be -1, for what is left.
Lowered split_in_sections(const Call& call) {
  const std::int64_t axis = call.fixed_axis(2, call.rank());
  Amounts sections = call.amounts(1);
  if (sections.empty()) return split_evenly(call[0], axis, part_count(call));
  const auto open = std::ranges::find(sections, -1, &Amount::known);
  if (open != sections.end())
    *open = std::accumulate(sections.begin(), sections.end(), call.size(axis) - 1, std::minus());
  return op_with_outputs(part_count(call), "Split", {call[0], joined(sections)}, along(axis));
}

Lowered unbind(const Call& call) {
  const std::int64_t axis = axis_within(call.integer("axis"), call.rank());
  Exprs parts = split_evenly(call[0], axis, part_count(call));
  for (Expr& part : parts) part = op("Squeeze", {part, axis});
  return parts;
}

/// -1 keeps a size, which 1 does in ONNX.
Lowered expand_to(const Call& call) {
  const Operand stated = call.list(1);
  if (stated.expr() != nullptr) return op("Expand", {call[0], op("Abs", {stated})});
  Index shape = *stated.integers();
  std::ranges::replace(shape, -1, 1);
  return op("Expand", {call[0], shape});
}

Lowered expand_as(const Call& call) {
  return op("Expand", {call[0], call.has(1) ? joined(call.sizes(1)) : call.integers("target_shape")});
}

Lowered tile(const Call& call) {
  Amounts times = call.amounts(1);
  Expr x = call[0];
  for (std::int64_t rank = call.rank(); rank < std::ssize(times); ++rank) x = unsqueeze(x, 0);
  while (std::ssize(times) < call.rank()) times.insert(times.begin(), 1);
  return times.empty() ? x : op("Tile", {x, joined(times)});
}

Lowered flip(const Call& call) {
  const Index axes = call.integers("axis");
  return op("Slice", {call[0], Index(axes.size(), -1), Index(axes.size(), -kToTheEnd), axes, Index(axes.size(), -1)});
}

Lowered roll(const Call& call) {
  const bool is_flat = call.integers("axis").empty();
  const Index axes = is_flat ? Index{0} : call.integers("axis");
  const Amounts shifts = call.amounts(1);
  Expr x = is_flat ? reshape(call[0], {-1}) : call[0];
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Expr size = size_of(x, axes[i]);
    const Expr cut = size - op("Mod", {shifts.at(i).operand(), size});
    x = concat({slice(x, axes[i], cut), slice(x, axes[i], 0, cut)}, axes[i]);
  }
  return is_flat ? reshape_to(x, call.sizes()) : x;
}

Lowered pad(const Call& call) {
  const Index pairs = call.integers("paddings");
  Index pads(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) pads.at(i % 2 * (pairs.size() / 2) + i / 2) = pairs[i];
  return op("Pad", {call[0], pads, call.has(1) ? call.scalar(1, call.type()) : call.number(call.real("pad_value"))});
}

/// Its pairs run from the last spatial axis to the first.
Lowered pad3d(const Call& call) {
  constexpr std::size_t kRank = 5;
  const Amounts pairs = call.amounts(1);
  const std::string& mode = call.text("mode");
  Amounts pads(2 * kRank, 0);
  Expr x = call[0];
  for (std::size_t i = 0; i < 3; ++i) {
    const std::size_t axis = (call.channels_last() ? 3 : 4) - i;
    pads[axis] = pairs.at(2 * i);
    pads[axis + kRank] = pairs.at(2 * i + 1);
    if (mode != "circular") continue;
    const Amount size = call.size(static_cast<std::int64_t>(axis));
    const Expr places = call.count_to(size + pads[axis] + pads[axis + kRank]) - pads[axis].operand();
    x = op("Gather", {x, op("Mod", {places, size.operand()})}, along(static_cast<std::int64_t>(axis)));
  }
  if (mode == "circular") return x;
  return op("Pad", {x, joined(pads), call.number(call.real("pad_value"))},
            {string_attribute("mode", mode == "replicate" ? "edge" : mode)});
}

/// The first channels come from the frame before, and as many again from the frame after.
Lowered temporal_shift(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) {
    const Expr channels = to_float(size_of(x, 1));
    const auto share = [&](double times) {
      return cast(channels * static_cast<float>(times * call.real("shift_ratio", 0.25)), ElementType::int64);
    };
    const Expr clips = reshape(x, {-1, call.integer("seg_num"), slice(op("Shape", {x}), 0, 1)});
    const Expr padded = op("Pad", {clips, Index{0, 1, 0, 0, 0, 0, 1, 0, 0, 0}});
    const Exprs parts{slice(slice(padded, 1, 0, -2), 2, 0, share(1)), slice(slice(padded, 1, 2), 2, share(1), share(2)),
                      slice(clips, 2, share(2))};
    return reshape(concat(parts, 2), {op("Shape", {x})});
  });
}

Lowered pixel_shuffle(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) {
    return op("DepthToSpace", {x},
              {integer_attribute("blocksize", call.integer("upscale_factor", 1)), string_attribute("mode", "CRD")});
  });
}

// clang-format off
constexpr Table<Converter> kLayoutConverters{
    {{"concat"}, join},
    {{"expand"}, expand_to},
    {{"expand_as"}, expand_as},
    {{"flatten"}, flatten},
    {{"flip"}, flip},
    {{"pad"}, pad},
    {{"pad3d"}, pad3d},
    {{"pixel_shuffle"}, pixel_shuffle},
    {{"reshape"}, reshape_as_stated},
    {{"roll"}, roll},
    {{"split"}, split_in_sections},
    {{"split_with_num"}, split_with_num},
    {{"squeeze"}, squeeze},
    {{"stack"}, stack},
    {{"temporal_shift"}, temporal_shift},
    {{"tile"}, tile},
    {{"transpose"}, permute},
    {{"unbind", "unstack"}, unbind},
    {{"unsqueeze"}, insert_axes},
};
// clang-format on

}  // namespace

Converters layout_converters() { return kLayoutConverters; }

}  // namespace tercel::paddle
