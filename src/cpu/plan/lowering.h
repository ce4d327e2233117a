#pragma once

#include "cpu/plan/draft.h"
#include "cpu/plan/make_plan.h"

namespace tercel::cpu {

/// Work on weights that is put off, so that all of it can be shared among threads.
using Packings = std::vector<std::function<void()>>;

/// Turns a draft into a plan. A rule takes one operation, asks for its inputs in the form that it needs, and adds a
/// step.
class Lowering {
 public:
  Lowering(const Draft& lowered, const PlanOptions& chosen)
      : draft(lowered), options(chosen), kernels(*chosen.kernels) {}

  const Draft& draft;
  const PlanOptions options;
  const Kernels& kernels;
  Packings packings;  ///< They borrow the draft.

  /// Lowers all operations. `inputs` and `outputs` become the plan's, as tensors.
  Plan finish(const std::vector<std::string>& inputs, const std::vector<ValueInfo>& outputs);

  /// Whether it exists as a map already.
  bool is_map(const std::string& value) const { return maps_.contains(value) || coded_maps_.contains(value); }

  // These give `kNoSlot` for "". The first three add a step that converts the value, if need be.
  Slot tensor(const std::string& value);
  Slot map(const std::string& value);
  /// As it is stored, which may be as codes.
  Slot any_map(const std::string& value);
  Slot new_tensor(const std::string& value);
  Slot new_map(const std::string& value, std::optional<Coding> coding = {});
  /// A map for some of another's channels, which has no memory of its own.
  Slot new_view(const std::string& value, Slot whole, std::optional<Extent> first_channel);
  /// The operation's first input in this slot, and the others as tensors.
  Slots with_tensors(Slot first, const Operation& operation);
  /// For a Convolution or a Linear that should multiply in 8 or 16 bits, where float32 would cost this much. Else null.
  const DotKernels* narrow_kernels_for(const Operation& layer, Extent pixels, double cost) const;

  /// For the operation that is being lowered.
  void add_step(std::string kernel, Slots inputs, Slots outputs, std::function<void(Frame&)> run);

  /// Asks that the parts be written side by side into the whole.
  void note_concatenation(const Slots& parts, Slot whole);

 private:
  Slot new_slot(std::unordered_map<std::string, Slot>& names, const std::string& value);
  void lower(const Operation& operation);
  void lower_plainly(const Operation& operation);
  void note_ends();

  Plan plan_;
  std::string current_;
  std::unordered_map<std::string, Slot> tensors_;
  std::unordered_map<std::string, Slot> maps_;
  std::unordered_map<std::string, Slot> coded_maps_;
  std::unordered_map<Slot, Home> views_;
  std::unordered_map<Slot, int> depths_;  // Of a concatenation: how many others lie inside one another in it.
};

/// It says whether it took the operation.
struct Rule {
  Words op_types;
  bool (*lower)(Lowering& lowering, const Operation& operation);
};

std::span<const Rule> map_rules();
std::span<const Rule> tensor_rules();
/// For If and Loop.
void lower_control_flow(Lowering& lowering, const Operation& operation);

}  // namespace tercel::cpu
