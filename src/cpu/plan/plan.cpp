#include "cpu/plan/plan.h"

#include "base/stopwatch.h"

namespace tercel::cpu {

const Tensor& Frame::tensor(Slot slot) const {
  static const Tensor none;
  if (slot == kNoSlot) return none;
  return tensors_[slot].type() != ElementType::undefined ? tensors_[slot] : plan_.slots[slot].constant;
}

const HeldMap& Frame::map(Slot slot) const {
  static const HeldMap none;
  return slot == kNoSlot ? none : maps_[slot];
}

Tensors Frame::tensors(const Slots& slots) const {
  Tensors all(slots.size());
  std::ranges::transform(slots, all.begin(), [this](Slot slot) { return tensor(slot); });
  return all;
}

void Frame::set(Slot slot, Tensor tensor) {
  if (slot != kNoSlot) tensors_[slot] = std::move(tensor);
}

void Frame::set(Slot slot, HeldMap map) {
  if (slot == kNoSlot) return;
  tensors_[slot] = Tensor(ElementType::float32, shape_of(map), nullptr);
  maps_[slot] = std::move(map);
}

const HeldMap& Frame::new_map(Slot slot, const Shape& shape) {
  // The first of its parts to be written has made it already.
  if (maps_[slot].exists() && shape_of(maps_[slot]) == shape) return maps_[slot];
  const auto [whole, first] = plan_.slots[slot].home;
  if (whole != kNoSlot && shape[1] == plan_.slots[slot].channels) {
    const HeldMap& home = new_map(whole, {shape[0], plan_.slots[whole].channels, shape[2], shape[3]});
    set(slot, {home.part(first, shape[1]), home.memory});
  } else {
    set(slot, workspace.new_map(shape, plan_.slots[slot].coding));
  }
  return maps_[slot];
}

void Frame::release(Slot slot) {
  tensors_[slot] = {};
  maps_[slot] = {};
}

Tensors Plan::run(std::span<const Tensor> given, Workspace& workspace, std::span<StepCost> costs) const {
  workspace.loop_iterations = 0;
  return run_nested(given, workspace, costs);
}

Tensors Plan::run_nested(std::span<const Tensor> given, Workspace& workspace, std::span<StepCost> costs) const {
  require(given.size() == inputs.size(), "it takes {} inputs, and not {}", inputs.size(), given.size());
  Frame frame(*this, workspace);
  for (std::size_t i = 0; i < inputs.size(); ++i) frame.set(inputs[i], given[i]);
  Stopwatch watch;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double operations_before = workspace.operations;
    concerning(steps[i].node, ErrorKind::model, [&] { steps[i].run(frame); });
    for (const Slot slot : steps[i].ends) frame.release(slot);
    if (costs.size() != steps.size()) continue;
    costs[i].milliseconds += watch.lap();
    costs[i].operations += workspace.operations - operations_before;
  }
  return frame.tensors(outputs);
}

}  // namespace tercel::cpu
