#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cpu/layers/workspace.h"
#include "cpu/ops/operands.h"

namespace tercel::cpu {

/// The number of a value in a plan. A value is either a tensor in ONNX's order, or a map.
using Slot = std::int32_t;
using Slots = std::vector<Slot>;
inline constexpr Slot kNoSlot = -1;

class Frame;

struct Step {
  std::string node;    ///< That it stands for, as `Node::describe` gives it.
  std::string kernel;  ///< How it is computed.
  Slots inputs;
  Slots outputs;
  /// It works out its outputs' shapes from its inputs', and checks them. So one plan serves every size.
  std::function<void(Frame&)> run;
  Slots ends;  ///< The values that no later step reads.
};

/// Where a map should be written, so that a concatenation finds it in place. It is only a hint.
struct Home {
  Slot whole = kNoSlot;
  Extent first_channel = 0;
};

/// What one step took in one run.
struct StepCost {
  double milliseconds = 0;
  double operations = 0;
};

/// A graph as steps on numbered values, with its weights packed. It is immutable, so threads share it.
struct Plan {
  struct SlotFacts {
    Tensor constant;
    Extent channels = 0;           ///< Of a map, if they are known.
    std::optional<Coding> coding;  ///< Of a map that is stored as codes.
    Home home;
  };

  std::vector<SlotFacts> slots;
  std::vector<Step> steps;
  Slots inputs;
  Slots outputs;

  /// The outputs may lie in the workspace's arena, or share an input's or a constant's elements. Throws an Error that
  /// names the node if shapes do not fit. Adds to `costs`, if it has an entry for each step.
  Tensors run(std::span<const Tensor> given, Workspace& workspace, std::span<StepCost> costs = {}) const;
  /// The same for a subgraph, as part of the run that the workspace is in.
  Tensors run_nested(std::span<const Tensor> given, Workspace& workspace, std::span<StepCost> costs = {}) const;
};

/// The values of one run.
class Frame {
 public:
  Frame(const Plan& plan, Workspace& space)
      : workspace(space), plan_(plan), tensors_(plan.slots.size()), maps_(plan.slots.size()) {}

  Workspace& workspace;

  /// For `kNoSlot` these two are empty. The tensor of a map has only its shape.
  const Tensor& tensor(Slot slot) const;
  const HeldMap& map(Slot slot) const;
  Tensors tensors(const Slots& slots) const;

  void set(Slot slot, Tensor tensor);
  void set(Slot slot, HeldMap map);
  /// Sets the slot to a map with undefined elements, inside its home if it fits there. `shape` is in ONNX's order.
  const HeldMap& new_map(Slot slot, const Shape& shape);
  void release(Slot slot);

 private:
  const Plan& plan_;
  Tensors tensors_;
  std::vector<HeldMap> maps_;
};

}  // namespace tercel::cpu
