#include <algorithm>
#include <bit>

#include "base/error.h"
#include "formats/bits.h"
#include "formats/coreml/call.h"
#include "graph/rearrange.h"

// Before iOS 18 these operations take their arguments in other forms, under the same names or other ones.

namespace tercel::coreml {
namespace {

using enum ElementType;

Variable generate_weights(const Call& call, auto element) {
  Variable weights{float32, call.result().shape, Tensor(float32, call.result().shape)};
  for (std::size_t i = 0; i < weights.fixed.count(); ++i) weights.fixed.elements<float>()[i] = element(i);
  return weights;
}

void require(bool fits) {
  if (!fits) fail(ErrorKind::model, "the shapes of its arguments do not fit each other");
}

/// For each element of `whole`, the block that it lies in, if each axis is cut evenly into as many as `blocks` has.
std::vector<std::size_t> blocks_of(const Shape& whole, const Shape& blocks) {
  require(whole.size() == blocks.size());
  Shape from;
  Shape to;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    require(blocks[axis] > 0 && whole[axis] % blocks[axis] == 0);
    from.insert(from.end(), {blocks[axis], 1});
    to.insert(to.end(), {blocks[axis], whole[axis] / blocks[axis]});
  }
  return broadcast_elements(from, to);
}

/// One table, and indices of as many bits as it needs, packed into bytes.
Variable from_packed_palette(const Call& call) {
  const std::span table = call.fixed("lut", float32).elements<float>();
  const std::span packed = call.fixed("indices", int64).elements<std::int64_t>();
  const std::string bytes(packed.begin(), packed.end());
  const auto width = static_cast<unsigned>(std::countr_zero(table.size()));
  require(std::has_single_bit(table.size()) && width >= 1 && width <= 8);
  require(Tensor::byte_size(uint8, call.result().shape) <= bytes.size() * 8 / width);
  return generate_weights(call, [&](std::size_t i) { return table[bits_at(bytes, i, width, BitOrder::lowest_first)]; });
}

/// A table for each block of the weights, as [blocks..., entries, 1].
Variable from_palette(const Call& call) {
  if (call.has("shape")) return from_packed_palette(call);
  const Tensor& tables = call.fixed("lut", float32);
  const Tensor& indices = call.fixed("indices", int64);
  require(tables.rank() == indices.rank() + 2);
  if (tables.shape().back() != 1) fail(ErrorKind::model, "its palette holds vectors, which Tercel does not read");
  require(indices.shape() == call.result().shape);
  const std::vector block = blocks_of(indices.shape(), {tables.shape().begin(), tables.shape().end() - 2});
  const auto entries = static_cast<std::size_t>(tables.shape()[indices.rank()]);
  return generate_weights(call, [&](std::size_t i) {
    const auto entry = static_cast<std::size_t>(indices.elements<std::int64_t>()[i]);
    require(entry < entries);
    return tables.elements<float>()[block[i] * entries + entry];
  });
}

/// (data - zero) * scale. `blocks_for` gives the blocks that a scale or a zero has an element for.
Variable dequantize(const Call& call, std::string_view data_name, std::string_view zero_name, auto blocks_for) {
  const Tensor data = call[data_name].fixed.to_float32();
  require(data.shape() == call.result().shape);
  const Tensor& scale = call.fixed("scale", float32);
  const std::array nothing{0.0F};
  const Tensor zero =
      call.has(zero_name) ? call[zero_name].fixed.to_float32() : Tensor::of(Shape(data.rank(), 1), nothing);
  const std::vector scale_of = blocks_of(data.shape(), blocks_for(scale));
  const std::vector zero_of = blocks_of(data.shape(), blocks_for(zero));
  return generate_weights(call, [&](std::size_t i) {
    return (data.elements<float>()[i] - zero.elements<float>()[zero_of[i]]) * scale.elements<float>()[scale_of[i]];
  });
}

Variable from_channel_scales(const Call& call) {
  const auto rank = std::ssize(call.result().shape);
  const std::int64_t axis = call.integer("axis", 0);
  require(axis >= -rank && axis < rank);
  return dequantize(call, "quantized_data", "zero_point", [&](const Tensor& parameter) {
    Shape blocks(call.result().shape.size(), 1);
    blocks[static_cast<std::size_t>((axis + rank) % rank)] = static_cast<std::int64_t>(parameter.count());
    return blocks;
  });
}

Variable from_block_scales(const Call& call) {
  return dequantize(call, "data", "offset", [](const Tensor& parameter) { return parameter.shape(); });
}

}  // namespace

Decoder find_decoder(std::string_view type) {
  if (type == "const") return [](const Call& call) { return call["val"]; };
  if (type == "constexpr_cast") return [](const Call& call) { return call["source_val"]; };
  if (type == "constexpr_lut_to_dense") return from_palette;
  if (type == "constexpr_affine_dequantize") return from_channel_scales;
  return type == "constexpr_blockwise_shift_scale" ? from_block_scales : nullptr;
}

}  // namespace tercel::coreml
