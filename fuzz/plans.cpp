#include "cpu/ops/operators.h"
#include "cpu/plan/make_plan.h"
#include "graph/onnx/onnx.h"
#include "targets.h"

namespace tercel::fuzz {
namespace {

/// So that a valid graph does not count as a hang.
constexpr cpu::Extent kMostElements = 1 << 17;

/// Small numbers that are valid indices and sizes, mostly.
Tensor input_of(ElementType type, const Shape& shape) {
  Tensor tensor(type, shape);
  cpu::with_type(type, [&]<class T>(T) {
    for (int next = 0; T& value : tensor.elements<T>()) value = static_cast<T>(next++ % 2);
  });
  return tensor;
}

}  // namespace

void run_if_small(const GraphModel& model, const Inference& inference) {
  const SymbolValues sizes = cpu::usual_sizes(inference, {32, 32});
  for (const auto& [graph, types] : inference.types) {
    for (const auto& [name, type] : types) {
      if (type.shape && product(*type.shape).evaluate(sizes).value_or(0) > kMostElements) return;
    }
  }
  if (cpu::obstacle_to_plan(model, inference)) return;

  cpu::Tensors inputs;
  for (const ValueInfo* input : model.graph.required_inputs()) {
    const Type& type = inference.inputs.at(input->name);
    Shape shape;
    for (const Dim& dim : type.shape.value_or(Dims())) shape.push_back(dim.evaluate(sizes).value_or(1));
    inputs.push_back(input_of(type.element, shape));
  }
  cpu::Arena arena;
  cpu::Workspace workspace(arena, 1);
  for (const bool is_plain : {false, true})
    cpu::make_plan(model, inference, {.is_plain = is_plain}).run(inputs, workspace);
}

void plan(std::string_view onnx) {
  const GraphModel model = read_onnx(onnx);
  run_if_small(model, infer_shapes(model));
}

}  // namespace tercel::fuzz
