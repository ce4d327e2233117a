// The operators between floats and the integers that stand for them.

#include <cmath>
#include <limits>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// Calls `visit(first, count, scale, zero)` for each run of elements that share a scale.
void for_each_run(const Operands& in, auto visit) {
  const std::span scales = in.floats(1).elements<const float>();
  const Index zeros = in.has(2) ? in.integers(2) : Index(scales.size());
  const AroundAxis runs = scales.size() == 1 ? AroundAxis({1, static_cast<Extent>(in[0].count())}, 0)
                                             : AroundAxis(in[0].shape(), in.axis(1));
  require(zeros.size() == scales.size() && std::cmp_equal(scales.size(), runs.length),
          "its scales do not fit its input");
  for (Extent run = 0; run < runs.outer * runs.length; ++run)
    visit(run * runs.inner, runs.inner, scales[run % runs.length], zeros[run % runs.length]);
}

template <class Integer>
Tensors quantize_to(const Operands& in, ElementType type) {
  const std::span x = in.floats(0).elements<const float>();
  const Tensor y = in.make(type, in[0].shape());
  for_each_run(in, [&](Extent first, Extent count, float scale, Extent zero) {
    std::ranges::transform(x.subspan(first, count), y.elements<Integer>().begin() + first, [=](float value) {
      using Limits = std::numeric_limits<Integer>;
      const float code = std::nearbyint(value / scale) + static_cast<float>(zero);
      return static_cast<Integer>(std::min<float>(std::max<float>(Limits::min(), code), Limits::max()));
    });
  });
  return {y};
}

Tensors quantize(const Operands& in) {
  const Extent stated = in.node.integer("output_dtype", static_cast<Extent>(ElementType::uint8));
  const bool is_signed =
      in.has(2) ? in[2].type() == ElementType::int8 : stated == static_cast<Extent>(ElementType::int8);
  return is_signed ? quantize_to<std::int8_t>(in, ElementType::int8)
                   : quantize_to<std::uint8_t>(in, ElementType::uint8);
}

Tensors dequantize(const Operands& in) {
  const Tensor y = in.make(ElementType::float32, in[0].shape());
  with_type(in[0].type(), [&]<class T>(T) {
    for_each_run(in, [&](Extent first, Extent count, float scale, Extent zero) {
      std::ranges::transform(in[0].elements<const T>().subspan(first, count), y.elements<float>().begin() + first,
                             [=](T code) { return (static_cast<float>(code) - static_cast<float>(zero)) * scale; });
    });
  });
  return {y};
}

const char* lacks_blocks(const Node& node) { return node.integer("block_size", 0) != 0 ? "blocks" : nullptr; }

constexpr Table<Operator> kQuantizationOperators{
    {.name = "DequantizeLinear", .evaluate = dequantize, .lacks = lacks_blocks},
    {.name = "QuantizeLinear", .evaluate = quantize, .takes_only_float32 = true, .lacks = lacks_blocks},
};

}  // namespace

std::span<const Operator> quantization_operators() { return kQuantizationOperators; }

}  // namespace tercel::cpu
