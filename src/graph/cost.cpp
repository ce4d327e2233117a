#include "graph/cost.h"

#include <algorithm>
#include <array>

#include "graph/constant.h"

namespace tercel {
namespace {

enum class Work : std::uint8_t { convolution, transposed_convolution, product, gemm };

struct Costly {
  std::string_view op_type;
  Work work;
  std::size_t weights = 1;  ///< Which input.
};

constexpr auto kCostly = std::to_array<Costly>({
    {"Conv", Work::convolution},
    {"ConvInteger", Work::convolution},
    {"FusedConv", Work::convolution},
    {"QLinearConv", Work::convolution, 3},
    {"ConvTranspose", Work::transposed_convolution},
    {"MatMul", Work::product},
    {"MatMulInteger", Work::product},
    {"MatMulIntegerToFloat", Work::product},
    {"MatMulNBits", Work::product},
    {"DynamicQuantizeMatMul", Work::product},
    {"QLinearMatMul", Work::product, 3},
    {"Gemm", Work::gemm},
    {"FusedGemm", Work::gemm},
    {"QGemm", Work::gemm, 3},
});

Dim multiply_adds(Work work, const Dims& input, const Dims& weights, const Dims& output) {
  if (input.empty() || weights.empty()) return Dim::unknown();
  const Dim filter = product(std::span(weights).subspan(1));
  switch (work) {
    case Work::convolution: return product(output) * filter;
    case Work::transposed_convolution: return product(input) * filter;
    case Work::product: return product(output) * input.back();
    default: return output.empty() ? Dim::unknown() : product(input) * output.back();
  }
}

}  // namespace

Dim count_parameters(const GraphModel& model) {
  Dim count = 0;
  for_each_constant(model, [&](const Constant& constant) {
    const bool is_weight = constant.element != ElementType::int64 && constant.element != ElementType::boolean;
    if (is_weight && !constant.shape.empty()) count = count + element_count(constant);
  });
  return count;
}

Dims count_flops(const GraphModel& model, const Inference& inference) {
  const ValueTypes& types = inference.types.at(&model.graph);
  const auto shape_of = [&](const std::vector<std::string>& names, std::size_t index) {
    const auto found = index < names.size() ? types.find(names[index]) : types.end();
    return found == types.end() ? std::nullopt : found->second.shape;
  };
  Dims flops;
  for (const Node& node : model.graph.nodes) {
    const auto* costly = std::ranges::find(kCostly, node.op_type, &Costly::op_type);
    if (costly == kCostly.end()) continue;
    const std::optional<Dims> input = shape_of(node.inputs, 0);
    const std::optional<Dims> weights = shape_of(node.inputs, costly->weights);
    const std::optional<Dims> output = shape_of(node.outputs, 0);
    flops.push_back(input && weights && output ? 2 * multiply_adds(costly->work, *input, *weights, *output)
                                               : Dim::unknown());
  }
  return flops;
}

}  // namespace tercel
