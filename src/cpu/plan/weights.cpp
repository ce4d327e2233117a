#include "cpu/plan/weights.h"

#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// The part of the constant that the layer uses, in the order of a Conv's.
Tensor weights_of(const Draft& draft, const Operation& layer) {
  Tensor stored = draft.constant(layer.weights);
  const Filters& filters = layer.filters;
  const bool is_turned = layer.is("Linear") && !layer.is_transposed;
  const bool is_cut = filters.window.is_pointwise() && filters.groups == 1 && stored.shape()[1] != filters.inputs;
  if (!is_turned && !is_cut) return stored;
  const Shape part{filters.outputs, filters.inputs};
  const Index strides = is_turned ? Index{1, filters.outputs} : Index{stored.shape()[1], 1};
  Tensor cut(stored.type(), part);
  copy_elements(part, {stored, strides, layer.first_input}, {cut, strides_of(part)});
  return cut;
}

}  // namespace

Filters filters_of(const Draft& draft, const Operation& layer) {
  Filters filters = layer.filters;
  filters.activation = layer.activation;
  if (!layer.weights.empty()) filters.set_weights(weights_of(draft, layer));
  if (layer.gains.empty()) return filters;
  filters.weights = copy_of(filters.weights);
  for (Extent output = 0; output < filters.outputs; ++output) {
    const Tensor own = filters.weights[output];
    for (float& weight : own.elements<float>()) weight *= layer.gains[output];
    if (filters.quantised) filters.quantised->steps[output] *= layer.gains[output];
  }
  return filters;
}

}  // namespace tercel::cpu
