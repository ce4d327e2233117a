#include "cpu/plan/lowering.h"

#include <ranges>

#include "cpu/layers/moving.h"
#include "cpu/layers/narrow_convolution.h"
#include "cpu/ops/operators.h"
#include "cpu/plan/rewrites.h"

namespace tercel::cpu {

void rewrite(Draft& draft) {
  using Rewrite = void (*)(Draft&, const Operation&);
  const auto pass = [&](std::initializer_list<Rewrite> rewrites) {
    for (const Operation& operation : draft.operations) {
      if (operation.is_dead()) continue;
      concerning(operation.describe(), ErrorKind::model, [&] {
        for (const Rewrite apply : rewrites) apply(draft, operation);
      });
    }
  };
  pass({skip_identities, name_rounding});
  pass({find_activation, find_layer_norm, find_attention});  // While their parts are still ONNX's.
  pass({name_activation, name_convolution, name_linear, fold_padding, quantise_layer, fold_scale_or_shift,
        fuse_activation, fuse_residual, fuse_rounding, tabulate});
  pass({move_ahead_of_upsampling});
}

Slot Lowering::new_slot(std::unordered_map<std::string, Slot>& names, const std::string& value) {
  if (value.empty()) return kNoSlot;
  plan_.slots.emplace_back();
  return names[value] = static_cast<Slot>(plan_.slots.size() - 1);
}

Slot Lowering::new_tensor(const std::string& value) { return new_slot(tensors_, value); }

Slot Lowering::new_map(const std::string& value, std::optional<Coding> coding) {
  const Slot slot = new_slot(coding ? coded_maps_ : maps_, value);
  if (slot != kNoSlot) plan_.slots[slot] = {.channels = draft.fixed_size(value, 1).value_or(0), .coding = coding};
  return slot;
}

Slot Lowering::new_view(const std::string& value, Slot whole, std::optional<Extent> first_channel) {
  const Slot view = new_map(value, whole != kNoSlot ? plan_.slots[whole].coding : std::nullopt);
  views_[view] = first_channel ? Home{whole, *first_channel} : Home();
  return view;
}

Slot Lowering::any_map(const std::string& value) {
  return coded_maps_.contains(value) ? coded_maps_.at(value) : map(value);
}

Slot Lowering::tensor(const std::string& value) {
  if (value.empty()) return kNoSlot;
  if (const auto found = tensors_.find(value); found != tensors_.end()) return found->second;
  const Slot out = new_tensor(value);
  if (is_map(value)) {
    add_step("to planes", {map(value)}, {out}, [&kernels = kernels, in = map(value), out](Frame& frame) {
      frame.set(out, map_to_planes(kernels, frame.map(in), frame.workspace));
    });
  } else {
    require(draft.constant_shape(value) != nullptr, "nothing gives '{}'", value);
    // A copy, since the model's file may change under a mapping.
    plan_.slots[out].constant = copy_of(draft.constant(value));
  }
  return out;
}

Slot Lowering::map(const std::string& value) {
  if (value.empty()) return kNoSlot;
  if (maps_.contains(value)) return maps_.at(value);
  if (is_map(value)) {
    const Slot out = new_map(value);
    add_step("to floats", {any_map(value)}, {out}, [&kernels = kernels, in = any_map(value), out](Frame& frame) {
      copy_map(kernels, frame.map(in), frame.new_map(out, shape_of(frame.map(in))), frame.workspace);
    });
    return out;
  }
  const Slot in = tensor(value);
  const Slot out = new_map(value);
  add_step("to a map", {in}, {out}, [&kernels = kernels, in, out](Frame& frame) {
    const Tensor& planes = frame.tensor(in);
    require(planes.type() == ElementType::float32 && planes.rank() == 4, "its input is not a map");
    planes_to_map(kernels, planes, frame.new_map(out, planes.shape()), frame.workspace);
  });
  return out;
}

Slots Lowering::with_tensors(Slot first, const Operation& operation) {
  Slots slots{first};
  for (std::size_t i = 1; i < operation.inputs.size(); ++i) slots.push_back(tensor(operation.inputs[i]));
  return slots;
}

void Lowering::add_step(std::string kernel, Slots inputs, Slots outputs, std::function<void(Frame&)> run) {
  plan_.steps.push_back({current_, std::move(kernel), std::move(inputs), std::move(outputs), std::move(run)});
}

const DotKernels* Lowering::narrow_kernels_for(const Operation& layer, Extent pixels, double cost) const {
  if (layer.filters.quantised) return options.for_codes;
  // A smaller layer would gain next to nothing, and such ones give coordinates, which need the digits.
  constexpr Extent kLeastChannels = 8;
  const Filters& filters = layer.filters;
  const bool pays = options.for_halves != nullptr && NarrowConvolution::suits(filters) &&
                    std::min(filters.inputs, filters.outputs) >= kLeastChannels &&
                    NarrowConvolution::cost(kernels, *options.for_halves, filters, pixels) < cost;
  return pays ? options.for_halves : nullptr;
}

void Lowering::note_concatenation(const Slots& parts, Slot whole) {
  constexpr int kDeepest = 16;  // Which bounds the recursion of `Frame::new_map`.
  const auto channels_of = [&](Slot slot) { return plan_.slots[slot].channels; };
  Extent total = 0;
  for (const Slot part : parts) {
    if (channels_of(part) <= 0 || channels_of(part) > channels_of(whole) - total) return;
    total += channels_of(part);
  }

  for (std::size_t i = 0, first = 0; i < parts.size(); first += channels_of(parts[i++])) {
    // Views that make up all of a map, in order, are placed by placing that map.
    Slot placed = parts[i];
    if (const auto view = views_.find(placed); view != views_.end()) {
      placed = view->second.whole;
      Extent covered = 0;
      for (std::size_t j = i; j < parts.size() && views_.contains(parts[j]); covered += channels_of(parts[j++])) {
        if (views_[parts[j]].whole != placed || views_[parts[j]].first_channel != covered) break;
      }
      if (placed == kNoSlot || covered == 0 || covered != channels_of(placed)) continue;
    }
    Home& home = plan_.slots[placed].home;
    if (home.whole != kNoSlot || views_.contains(placed) || depths_[placed] >= kDeepest) continue;
    if (plan_.slots[placed].coding != plan_.slots[whole].coding) continue;
    home = {whole, static_cast<Extent>(first)};
    depths_[whole] = std::max(depths_[whole], depths_[placed] + 1);
  }
}

void Lowering::lower_plainly(const Operation& operation) {
  const bool reads_only_sizes = operation.is_one_of({"Shape", "Size"}) && is_map(operation.input(0));
  Slots inputs;
  for (const std::string& input : operation.inputs) inputs.push_back(reads_only_sizes ? any_map(input) : tensor(input));
  Slots outputs;
  for (const std::string& output : operation.outputs) outputs.push_back(new_tensor(output));
  add_step("plain " + operation.op_type, inputs, outputs,
           [node = Node(operation), opset = draft.opset, evaluate = find_operator(operation)->evaluate, inputs,
            outputs](Frame& frame) {
             Tensors results = evaluate({node, opset, frame.tensors(inputs), &frame.workspace.arena()});
             results.resize(outputs.size());
             for (std::size_t i = 0; i < outputs.size(); ++i) {
               require(outputs[i] == kNoSlot || results[i].type() != ElementType::undefined, "it has no output {}", i);
               frame.set(outputs[i], std::move(results[i]));
             }
           });
}

void Lowering::lower(const Operation& operation) {
  if (operation.original != nullptr) return lower_control_flow(*this, operation);
  for (const std::span<const Rule> rules : {map_rules(), tensor_rules()}) {
    for (const Rule& rule : rules) {
      const bool has_ends = !operation.input(0).empty() && !operation.outputs.front().empty();
      if (!options.is_plain && has_ends && operation.is_one_of(rule.op_types) && rule.lower(*this, operation)) return;
    }
  }
  require(find_operator(operation) != nullptr, "an input or an output is missing");
  lower_plainly(operation);
}

void Lowering::note_ends() {
  std::vector<bool> is_needed_later(plan_.slots.size());
  for (const Slot output : plan_.outputs) is_needed_later.at(output) = true;
  for (Step& step : std::views::reverse(plan_.steps)) {
    for (const Slots* slots : {&step.inputs, &step.outputs}) {
      for (const Slot slot : *slots) {
        if (slot == kNoSlot || is_needed_later[slot]) continue;
        is_needed_later[slot] = true;
        step.ends.push_back(slot);
      }
    }
  }
}

Plan Lowering::finish(const std::vector<std::string>& inputs, const std::vector<ValueInfo>& outputs) {
  for (const std::string& input : inputs) plan_.inputs.push_back(new_tensor(input));
  for (const Operation& operation : draft.operations) {
    if (operation.is_dead()) continue;
    current_ = operation.describe();
    concerning(current_, ErrorKind::model, [&] { lower(operation); });
  }
  for (const ValueInfo& output : outputs) {
    current_ = fmt::format("the output '{}'", output.name);
    plan_.outputs.push_back(tensor(output.name));
  }
  note_ends();
  return std::move(plan_);
}

}  // namespace tercel::cpu
