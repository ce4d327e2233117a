// The operations on float32 tensors that have kernels.

#include "cpu/layers/direct_convolution.h"
#include "cpu/layers/elementwise.h"
#include "cpu/layers/matrices.h"
#include "cpu/layers/moving.h"
#include "cpu/ops/layout.h"
#include "cpu/plan/lowering.h"
#include "cpu/plan/weights.h"

namespace tercel::cpu {
namespace {

/// Adds a step that gives `compute(kernels, inputs, workspace)`, if the first input is float32.
bool on_tensors(Lowering& lowering, const Operation& operation, std::string kernel, const auto& compute) {
  if (!lowering.draft.is_float(operation.input(0))) return false;
  Slots in;
  for (const std::string& input : operation.inputs) in.push_back(lowering.tensor(input));
  const Slot out = lowering.new_tensor(operation.outputs.front());
  lowering.add_step(std::move(kernel), in, {out},
                    [&kernels = lowering.kernels, node = Node(operation), opset = lowering.draft.opset, in, out,
                     compute](Frame& frame) {
                      frame.set(out, compute(kernels, Operands(node, opset, frame.tensors(in)), frame.workspace));
                    });
  return true;
}

std::unique_ptr<const Linear> packed_linear(const Draft& draft, const Kernels& kernels, const Operation& operation) {
  const Extent depth = operation.filters.inputs;
  const Extent columns = operation.filters.outputs;
  Tensor weights = draft.constant(operation.weights);
  require(weights.type() == ElementType::float32, "its weights are not float32");
  if (!operation.gains.empty()) {
    weights = copy_of(weights);
    for (Extent i = 0; float& weight : weights.elements<float>()) {
      weight *= operation.gains[operation.is_transposed ? i / depth : i % columns];
      ++i;
    }
  }
  const float* data = weights.elements<const float>().data();
  return std::make_unique<Linear>(kernels,
                                  operation.is_transposed ? MatrixView{data, 1, depth} : MatrixView{data, columns, 1},
                                  depth, operation.filters.bias, operation.activation);
}

bool linear(Lowering& lowering, const Operation& operation) {
  constexpr Extent kSomeRows = 96;
  const DotKernels* dots = lowering.narrow_kernels_for(
      operation, kSomeRows, DirectConvolution::cost(lowering.kernels, operation.filters, kSomeRows));
  const auto layer = std::make_shared<std::unique_ptr<const Linear>>();
  lowering.packings.emplace_back([&draft = lowering.draft, &kernels = lowering.kernels, &operation, layer, dots] {
    *layer = dots != nullptr ? std::make_unique<Linear>(kernels, *dots, filters_of(draft, operation))
                             : packed_linear(draft, kernels, operation);
  });
  return on_tensors(lowering, operation,
                    fmt::format("{}, {} to {}", dots != nullptr ? dots->precision() : "linear",
                                operation.filters.inputs, operation.filters.outputs),
                    [layer](const Kernels& /*kernels*/, const Operands& in, Workspace& workspace) {
                      return (*layer)->run(in[0], in.has(1) ? in[1] : Tensor(), in.has(2) ? in[2] : Tensor(),
                                           workspace);
                    });
}

bool product(Lowering& lowering, const Operation& operation) {
  return on_tensors(lowering, operation, "product",
                    [](const Kernels& kernels, const Operands& in, Workspace& workspace) {
                      return multiply(kernels, in[0], in[1], workspace);
                    });
}

bool attention(Lowering& lowering, const Operation& operation) {
  return on_tensors(lowering, operation, "attention",
                    [scale = operation.scale, is_transposed = operation.is_transposed](
                        const Kernels& kernels, const Operands& in, Workspace& workspace) {
                      const auto turned = [&](const Tensor& stack) {
                        return is_transposed ? permute(kernels, stack, last_axes_swapped(stack.rank()), workspace)
                                             : stack;
                      };
                      return turned(attend(kernels, in[0], in[1], turned(in.floats(2, 2)), scale, workspace));
                    });
}

bool activation(Lowering& lowering, const Operation& operation) {
  return on_tensors(
      lowering, operation, "activation",
      [function = operation.activation](const Kernels& kernels, const Operands& in, Workspace& workspace) {
        const Shape& shape = in[0].shape();
        Tensor out = workspace.floats(shape);
        activate(kernels, function, shape, operand_of(in[0], shape), operand_of(out, shape), workspace);
        return out;
      });
}

bool rounding(Lowering& lowering, const Operation& operation) {
  return on_tensors(
      lowering, operation, "rounding",
      [coding = operation.coding.value()](const Kernels& kernels, const Operands& in, Workspace& workspace) {
        return round_to(kernels, coding, in[0], workspace);
      });
}

bool normalised_exponentials(Lowering& lowering, const Operation& operation) {
  return on_tensors(lowering, operation, "softmax",
                    [](const Kernels& kernels, const Operands& in, Workspace& workspace) {
                      if (in.opset >= 13) return softmax(kernels, in[0], in.axis(-1), workspace);
                      const Shape& shape = in[0].shape();  // All axes from `axis` on count as one.
                      const Tensor rows = in[0].reshaped({count_of(shape, 0, in.axis(1)), count_of(shape, in.axis(1))});
                      return softmax(kernels, rows, 1, workspace).reshaped(shape);
                    });
}

bool normalised_rows(Lowering& lowering, const Operation& operation) {
  const Draft& draft = lowering.draft;
  const std::size_t last = draft.rank_of(operation.input(0)).value_or(0) - 1;
  const Extent axis = operation.integer("axis", -1);
  const std::optional<Extent> width = draft.fixed_size(operation.input(0), last);
  const auto is_row = [&](const std::string& value) {
    return draft.rank_of(value) == 1U && draft.fixed_size(value, 0) == width;
  };
  if (!width || (axis != -1 && std::cmp_not_equal(axis, last)) || !is_row(operation.input(1)) ||
      !is_row(operation.input(2)))
    return false;
  return on_tensors(lowering, operation, "layer norm",
                    [](const Kernels& kernels, const Operands& in, Workspace& workspace) {
                      return layer_norm(kernels, in[0], in.floats(1).elements<const float>(),
                                        in.floats(2).elements<const float>(), in.real("epsilon", 1e-5F), workspace);
                    });
}

bool transposition(Lowering& lowering, const Operation& operation) {
  return on_tensors(lowering, operation, "transpose",
                    [](const Kernels& kernels, const Operands& in, Workspace& workspace) {
                      return permute(kernels, in.floats(0), permutation_of(in.node, in[0].rank()), workspace);
                    });
}

/// It gives a map if either input is one.
bool arithmetic(Lowering& lowering, const Operation& operation) {
  const Draft& draft = lowering.draft;
  const std::string& result = operation.outputs.front();
  if (!draft.is_float(result) || operation.inputs.size() != 2 || operation.input(1).empty()) return false;
  constexpr std::array<std::string_view, 4> kNames{"Add", "Sub", "Mul", "Div"};  // In the order of the kinds.
  const auto kind = static_cast<Combination::Kind>(std::ranges::find(kNames, operation.op_type) - kNames.begin());
  const bool gives_map =
      draft.rank_of(result) == 4U && (lowering.is_map(operation.input(0)) || lowering.is_map(operation.input(1)));

  Slots in;
  for (const std::string& input : operation.inputs) {
    const bool has_planes =
        draft.rank_of(input) == 4U && (draft.fixed_size(input, 2) != 1 || draft.fixed_size(input, 3) != 1);
    in.push_back(gives_map && (lowering.is_map(input) || has_planes) ? lowering.map(input) : lowering.tensor(input));
  }
  const Slot out = gives_map ? lowering.new_map(result) : lowering.new_tensor(result);
  lowering.add_step("arithmetic", in, {out}, [&kernels = lowering.kernels, kind, gives_map, in, out](Frame& frame) {
    const Shape shape = broadcast_shape(frame.tensor(in[0]).shape(), frame.tensor(in[1]).shape());
    require(!gives_map || shape.size() == 4, "its result is not a map");
    gives_map ? void(frame.new_map(out, shape)) : frame.set(out, frame.workspace.floats(shape));
    const auto operand = [&](Slot slot) {
      return frame.map(slot).exists() ? operand_of(frame.map(slot), shape) : operand_of(frame.tensor(slot), shape);
    };
    combine(kernels, kind, shape, {operand(in[0]), operand(in[1])}, operand(out), frame.workspace);
  });
  return true;
}

// clang-format off
constexpr Table<Rule> kTensorRules{
    {{"Linear"}, linear},
    {{"MatMul"}, product},
    {{"Attention"}, attention},
    {{"Activation"}, activation},
    {{"Rounding"}, rounding},
    {{"Softmax"}, normalised_exponentials},
    {{"LayerNormalization"}, normalised_rows},
    {{"Transpose"}, transposition},
    {{"Add", "Sub", "Mul", "Div"}, arithmetic},
};
// clang-format on

}  // namespace

std::span<const Rule> tensor_rules() { return kTensorRules; }

}  // namespace tercel::cpu
