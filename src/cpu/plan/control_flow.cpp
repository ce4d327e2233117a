// If and Loop, whose subgraphs become plans of their own. Those take what they read from outside as further inputs.

#include <algorithm>
#include <cstddef>

#include "base/limits.h"
#include "cpu/plan/lowering.h"
#include "cpu/plan/rewrites.h"

namespace tercel::cpu {
namespace {

using SharedPlan = std::shared_ptr<const Plan>;

/// Null for a branch that the inference has shown is never taken.
SharedPlan plan_of(const Lowering& outer, const Operation& operation, std::string_view attribute) {
  const auto found = std::ranges::find(operation.original->attributes, attribute, &Attribute::name);
  require(found != operation.original->attributes.end() && found->graphs.size() == 1, "it has no {}", attribute);
  const Graph& graph = found->graphs.front();
  if (!outer.draft.knows(graph)) return nullptr;
  Draft draft = outer.draft.nested(graph);
  if (!outer.options.is_plain) rewrite(draft);
  std::vector<std::string> inputs(graph.inputs.size());
  std::ranges::transform(graph.inputs, inputs.begin(), &ValueInfo::name);
  inputs.insert(inputs.end(), operation.captured.begin(), operation.captured.end());
  Lowering lowering(draft, outer.options);
  Plan plan = lowering.finish(inputs, graph.outputs);
  for (const auto& pack : lowering.packings) pack();
  return std::make_shared<const Plan>(std::move(plan));
}

Tensors run(const SharedPlan& plan, std::span<const Tensor> inputs, Workspace& workspace) {
  require(plan != nullptr, "it takes a branch that its shapes rule out");
  return plan->run_nested(inputs, workspace);
}

bool is_true(const Tensor& condition) {
  require(condition.type() == ElementType::boolean && condition.count() == 1, "its condition is not one boolean");
  return condition.elements<std::uint8_t>().front() != 0;
}

template <class T>
Tensor scalar(ElementType type, T value) {
  Tensor tensor(type, {});
  tensor.elements<T>().front() = value;
  return tensor;
}

/// Gathers what each iteration of a loop gives for one output.
class ScanOutput {
 public:
  void add(const Tensor& item) {
    if (count_ == 0) {
      type_ = item.type();
      item_shape_ = item.shape();
    }
    require(item.type() == type_ && item.shape() == item_shape_, "its iterations give different shapes");
    limits::kTensorBytes.check(bytes_.size() + item.byte_size(), "what its iterations give");
    const auto* first = static_cast<const std::byte*>(item.data());
    bytes_.insert(bytes_.end(), first, first + item.byte_size());
    ++count_;
  }

  /// The items along a new first axis, or `empty` if there are none.
  Tensor stacked(const Tensor& empty) const {
    if (count_ == 0) return empty;
    Shape shape = item_shape_;
    shape.insert(shape.begin(), count_);
    Tensor stack(type_, shape);
    std::ranges::copy(bytes_, static_cast<std::byte*>(stack.data()));
    return stack;
  }

 private:
  ElementType type_ = ElementType::undefined;
  Shape item_shape_;
  Extent count_ = 0;
  std::vector<std::byte> bytes_;
};

/// `inputs` are the most iterations, the condition, the carried values and the captured ones.
Tensors loop(const SharedPlan& body, Tensors inputs, std::size_t carried, const Tensors& empty_outputs,
             Workspace& workspace) {
  const Extent most = inputs[0].type() == ElementType::undefined ? INT64_MAX : Operands(Node(), 0, inputs).integer(0);
  const bool has_condition = inputs[1].type() != ElementType::undefined;
  if (!has_condition) inputs[1] = scalar<std::uint8_t>(ElementType::boolean, 1);
  std::vector<ScanOutput> scanned(empty_outputs.size() - carried);
  for (Extent iteration = 0; iteration < most && (!has_condition || is_true(inputs[1])); ++iteration) {
    limits::kLoopIterations.check(++workspace.loop_iterations, "the graph");
    inputs[0] = scalar(ElementType::int64, iteration);
    const Tensors results = run(body, inputs, workspace);
    require(results.size() == 1 + empty_outputs.size(), "its body has {} outputs", results.size());
    std::copy_n(results.begin(), 1 + carried, inputs.begin() + 1);
    for (std::size_t i = 0; i < scanned.size(); ++i) scanned[i].add(results[1 + carried + i]);
  }
  Tensors outputs(inputs.begin() + 2, inputs.begin() + 2 + static_cast<std::ptrdiff_t>(carried));
  for (const ScanOutput& scan : scanned) outputs.push_back(scan.stacked(empty_outputs[outputs.size()]));
  return outputs;
}

/// A tensor of the value's type with no iteration in it.
Tensor without_iterations(const Draft& draft, const std::string& value) {
  Shape shape(std::max<std::size_t>(draft.rank_of(value).value_or(1), 1));
  for (std::size_t axis = 1; axis < shape.size(); ++axis) shape[axis] = draft.fixed_size(value, axis).value_or(0);
  return {value.empty() ? ElementType::float32 : draft.type_of(value).element, shape};
}

}  // namespace

void lower_control_flow(Lowering& lowering, const Operation& operation) {
  const std::size_t own_inputs = operation.inputs.size() - operation.captured.size();
  std::function<Tensors(const Tensors&, Workspace&)> compute;
  if (operation.is("If")) {
    require(own_inputs == 1, "it needs one condition");
    compute = [yes = plan_of(lowering, operation, "then_branch"), no = plan_of(lowering, operation, "else_branch")](
                  const Tensors& inputs, Workspace& workspace) {
      return run(is_true(inputs.front()) ? yes : no, std::span(inputs).subspan(1), workspace);
    };
  } else {
    require(own_inputs >= 2 && own_inputs - 2 <= operation.outputs.size(),
            "its inputs and outputs do not fit together");
    Tensors empty_outputs;
    for (const std::string& output : operation.outputs)
      empty_outputs.push_back(without_iterations(lowering.draft, output));
    compute = [body = plan_of(lowering, operation, "body"), own_inputs, empty_outputs](const Tensors& inputs,
                                                                                       Workspace& workspace) {
      return loop(body, inputs, own_inputs - 2, empty_outputs, workspace);
    };
  }

  Slots in;
  for (const std::string& input : operation.inputs) in.push_back(lowering.tensor(input));
  Slots out;
  for (const std::string& output : operation.outputs) out.push_back(lowering.new_tensor(output));
  lowering.add_step(operation.op_type, in, out, [compute, in, out](Frame& frame) {
    const Tensors results = compute(frame.tensors(in), frame.workspace);
    require(results.size() == out.size(), "its subgraph has {} outputs", results.size());
    for (std::size_t i = 0; i < out.size(); ++i) frame.set(out[i], results[i]);
  });
}

}  // namespace tercel::cpu
