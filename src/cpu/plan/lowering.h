#pragma once

#include "cpu/plan/draft.h"
#include "cpu/plan/plan.h"

namespace tercel::cpu {

/// Work on weights that is put off, so that all of it can be shared among threads.
using Packings = std::vector<std::function<void()>>;

/// Turns a draft into a plan. A rule takes one operation, asks for its inputs in the form that it needs, and adds a
/// step.
class Lowering {
 public:
  /// With `is_plain`, no rule but those for control flow is tried.
  Lowering(const Draft& lowered, const Kernels& chosen, bool is_plain)
      : draft(lowered), kernels(chosen), is_plain_(is_plain) {}

  const Draft& draft;
  const Kernels& kernels;
  Packings packings;  ///< They borrow the draft.

  /// Lowers all operations. `inputs` and `outputs` become the plan's, as tensors.
  Plan finish(const std::vector<std::string>& inputs, const std::vector<ValueInfo>& outputs);

  bool is_plain() const { return is_plain_; }
  /// Whether it exists as a map already.
  bool is_map(const std::string& value) const { return maps_.contains(value); }

  // These give `kNoSlot` for "". The first two add a step that converts the value, if need be.
  Slot tensor(const std::string& value);
  Slot map(const std::string& value);
  Slot new_tensor(const std::string& value);
  Slot new_map(const std::string& value);
  /// The operation's first input as a map, and the others as tensors.
  Slots map_and_tensors(const Operation& operation);

  /// For the operation that is being lowered.
  void add_step(std::string kernel, Slots inputs, Slots outputs, std::function<void(Frame&)> run);

  /// Notes that a map is these channels of another, and no memory of its own.
  void note_view(Slot view, Slot whole, std::optional<Extent> first_channel);
  /// Asks that the parts be written side by side into the whole.
  void note_concatenation(const Slots& parts, Slot whole);

 private:
  Slot new_slot(std::unordered_map<std::string, Slot>& names, const std::string& value);
  void lower(const Operation& operation);
  void lower_plainly(const Operation& operation);
  void note_ends();

  bool is_plain_;
  Plan plan_;
  std::string current_;
  std::unordered_map<std::string, Slot> tensors_;
  std::unordered_map<std::string, Slot> maps_;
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

/// Applies every rewrite, in order.
void rewrite(Draft& draft);

}  // namespace tercel::cpu
