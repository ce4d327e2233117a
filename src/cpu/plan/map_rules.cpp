// The operations that give maps. A convolution always does, and the others do if their input is one already.

#include "cpu/layers/elementwise.h"
#include "cpu/layers/moving.h"
#include "cpu/layers/narrow_convolution.h"
#include "cpu/layers/planar_convolution.h"
#include "cpu/layers/sliding.h"
#include "cpu/ops/layout.h"
#include "cpu/plan/lowering.h"
#include "cpu/plan/weights.h"

namespace tercel::cpu {
namespace {

std::string describe(std::string_view method, const ConvolutionShape& shape) {
  const auto& [down, along] = shape.window.slides();
  return fmt::format("{} {}x{}{}{}, {} to {}", method, down.taps, along.taps,
                     down.stride > 1 ? fmt::format("/{}", down.stride) : "", shape.window.is_transposed() ? " up" : "",
                     shape.inputs, shape.outputs);
}

bool has_addends(const Operation& layer) { return !layer.input(1).empty() || !layer.input(2).empty(); }

bool first_convolution(Lowering& lowering, const Operation& operation) {
  const ConvolutionShape shape = operation.filters;
  if (lowering.is_map(operation.input(0)) || has_addends(operation) || !PlanarConvolution::suits(shape) ||
      operation.filters.quantised)
    return false;
  const auto layer = std::make_shared<const PlanarConvolution>(lowering.kernels, filters_of(lowering.draft, operation));
  const Slot in = lowering.tensor(operation.input(0));
  const Slot out = lowering.new_map(operation.outputs.front(), operation.coding);
  lowering.add_step(describe("planar", shape), {in}, {out}, [=](Frame& frame) {
    const Tensor& planes = frame.tensor(in);
    require(planes.type() == ElementType::float32, "its input is not float32");
    layer->run(planes, frame.new_map(out, shape.output_for(planes.shape())), frame.workspace);
  });
  return true;
}

bool convolution(Lowering& lowering, const Operation& operation) {
  constexpr Extent kSomeSide = 32;
  const ConvolutionShape shape = operation.filters;
  const auto usual_side = [&](std::size_t axis) {
    return std::clamp<Extent>(lowering.draft.usual_size(operation.outputs.front(), axis).value_or(kSomeSide), 1,
                              1 << 16);
  };
  // Only the direct method has these two kinds of addend.
  const bool needs_direct = operation.enlargement > 1 || (shape.window.is_transposed() && has_addends(operation));
  const Convolution::Method method = needs_direct
                                         ? Convolution::Method::direct
                                         : Convolution::choose(lowering.kernels, shape, usual_side(2), usual_side(3));
  const DotKernels* dots =
      lowering.narrow_kernels_for(operation, usual_side(2) * usual_side(3),
                                  Convolution::cost(lowering.kernels, shape, method, usual_side(2), usual_side(3)));
  const auto layer = std::make_shared<std::unique_ptr<const Convolution>>();
  lowering.packings.emplace_back(
      [&draft = lowering.draft, &kernels = lowering.kernels, &operation, layer, method, dots] {
        const Filters filters = filters_of(draft, operation);
        *layer = dots != nullptr ? std::make_unique<NarrowConvolution>(kernels, *dots, filters)
                                 : Convolution::make(kernels, filters, method);
      });

  const bool takes_codes = dots != nullptr && dots->takes_codes();
  const Slots in{takes_codes ? lowering.any_map(operation.input(0)) : lowering.map(operation.input(0)),
                 lowering.any_map(operation.input(1)), lowering.any_map(operation.input(2))};
  const Slot out = lowering.new_map(operation.outputs.front(), operation.coding);
  lowering.add_step(describe(dots != nullptr ? dots->precision() : name_of(method), shape), in, {out},
                    [=, enlargement = operation.enlargement](Frame& frame) {
                      const Map& x = frame.map(in[0]);
                      const Map& y = frame.new_map(out, shape.output_for(shape_of(x)));
                      const Addends addends{frame.map(in[1]), frame.map(in[2]), enlargement};
                      addends.check(y);
                      (*layer)->run(x, y, addends, frame.workspace);
                    });
  return true;
}

/// Adds a step from the operation's first input, if that is a map, to a new map.
bool from_map(Lowering& lowering, const Operation& operation, std::string kernel, const auto& run) {
  if (!lowering.is_map(operation.input(0))) return false;
  const Slots in = lowering.with_tensors(lowering.map(operation.input(0)), operation);
  const Slot out = lowering.new_map(operation.outputs.front());
  lowering.add_step(std::move(kernel), in, {out},
                    [node = Node(operation), opset = lowering.draft.opset, in, out, run](Frame& frame) {
                      run(frame, Operands(node, opset, frame.tensors(in)), frame.map(in[0]), out);
                    });
  return true;
}

bool pooling(Lowering& lowering, const Operation& operation) {
  if (!lowering.draft.usual_size(operation.input(0), 0)) return false;
  lowering.map(operation.input(0));
  const Window window(operation, operation.integers("kernel_shape", {}));
  const Pooling average =
      operation.integer("count_include_pad", 0) != 0 ? Pooling::average_with_padding : Pooling::average;
  return from_map(lowering, operation, "pool",
                  [&kernels = lowering.kernels, window, kind = operation.is("MaxPool") ? Pooling::maximum : average](
                      Frame& frame, const Operands& /*operands*/, const Map& x, Slot out) {
                    const Slides slides = window.over(x.height, x.width);
                    const Map& y = frame.new_map(out, {x.pictures, x.channels, slides[0].outputs, slides[1].outputs});
                    pool(kernels, kind, slides, x, y, frame.workspace);
                  });
}

bool global_average(Lowering& lowering, const Operation& operation) {
  if (operation.is("ReduceMean")) {
    const Tensors inputs{{}, lowering.draft.constant(operation.input(1))};
    Index axes = Operands(operation, lowering.draft.opset, inputs).integers(1, "axes");
    for (Extent& axis : axes) axis += axis < 0 ? 4 : 0;
    if (!std::ranges::is_permutation(axes, Index{2, 3}) || operation.integer("keepdims", 1) == 0) return false;
  }
  return from_map(lowering, operation, "average",
                  [&kernels = lowering.kernels](Frame& frame, const Operands& /*operands*/, const Map& x, Slot out) {
                    average_all(kernels, x, frame.new_map(out, {x.pictures, x.channels, 1, 1}), frame.workspace);
                  });
}

bool resizing(Lowering& lowering, const Operation& operation) {
  const Draft& draft = lowering.draft;
  const auto keeps = [&](std::size_t axis) {
    const std::optional<Extent> size = draft.usual_size(operation.input(0), axis);
    return size && size == draft.usual_size(operation.outputs.front(), axis);
  };
  if (!keeps(0) || !keeps(1)) return false;
  return from_map(lowering, operation, "resize", [](Frame& frame, const Operands& operands, const Map& x, Slot out) {
    const std::vector<Resampling> axes = plan_resize(operands, shape_of(x));
    require(axes[0].sources.empty() && axes[1].sources.empty(), "it resizes a map's pictures or channels");
    resize(axes[2], axes[3], x, frame.new_map(out, {x.pictures, x.channels, axes[2].outputs, axes[3].outputs}),
           frame.workspace);
  });
}

bool map_activation(Lowering& lowering, const Operation& operation) {
  return from_map(lowering, operation, "activation",
                  [&kernels = lowering.kernels, function = operation.activation](
                      Frame& frame, const Operands& /*operands*/, const Map& x, Slot out) {
                    const Shape shape = shape_of(x);
                    activate(kernels, function, shape, operand_of(x, shape),
                             operand_of(frame.new_map(out, shape), shape), frame.workspace);
                  });
}

bool map_rounding(Lowering& lowering, const Operation& operation) {
  if (!lowering.is_map(operation.input(0))) return false;
  const Slot in = lowering.any_map(operation.input(0));
  const Slot out = lowering.new_map(operation.outputs.front(), operation.coding);
  lowering.add_step(operation.table ? "lookup" : "to codes", {in}, {out},
                    [&kernels = lowering.kernels, table = operation.table, in, out](Frame& frame) {
                      const Map& x = frame.map(in);
                      const Map& y = frame.new_map(out, shape_of(x));
                      table ? look_up(*table, x, y, frame.workspace) : copy_map(kernels, x, y, frame.workspace);
                    });
  return true;
}

bool has_channel_axis(const Operation& operation) { return (operation.integer("axis", 0) + 4) % 4 == 1; }

bool has_channels(const Lowering& lowering, const std::string& value) {
  return lowering.draft.fixed_size(value, 1) > 0;
}

bool concatenation(Lowering& lowering, const Operation& operation) {
  const auto is_map = [&](const std::string& input) { return lowering.is_map(input); };
  if ((!operation.coding && std::ranges::none_of(operation.inputs, is_map)) ||
      !std::ranges::all_of(operation.inputs, [&](const std::string& input) { return has_channels(lowering, input); }) ||
      !has_channel_axis(operation)) {
    return false;
  }
  Slots parts;
  for (const std::string& input : operation.inputs) parts.push_back(lowering.any_map(input));
  const Slot out = lowering.new_map(operation.outputs.front(), operation.coding);
  lowering.note_concatenation(parts, out);
  lowering.add_step("join", parts, {out}, [&kernels = lowering.kernels, parts, out](Frame& frame) {
    const Map& first = frame.map(parts.front());
    Extent channels = 0;
    for (const Slot part : parts) {
      require(frame.map(part).has_size_of(first), "the maps that it joins differ in size");
      channels += frame.map(part).channels;
    }
    const Map& whole = frame.new_map(out, {first.pictures, channels, first.height, first.width});
    for (Extent next = 0; const Slot part : parts) {
      const Map& from = frame.map(part);
      const Map to = whole.part(std::exchange(next, next + from.channels), from.channels);
      if (to.data != from.data || to.codes != from.codes) copy_map(kernels, from, to, frame.workspace);
    }
  });
  return true;
}

bool map_split(Lowering& lowering, const Operation& operation) {
  if (!lowering.is_map(operation.input(0)) || !has_channel_axis(operation) ||
      !std::ranges::all_of(operation.outputs,
                           [&](const std::string& output) { return has_channels(lowering, output); })) {
    return false;
  }
  const Slots in = lowering.with_tensors(lowering.any_map(operation.input(0)), operation);
  Slots parts;
  for (Extent first = 0; const std::string& output : operation.outputs) {
    parts.push_back(lowering.new_view(output, in[0], first));
    first += std::min<Extent>(*lowering.draft.fixed_size(output, 1), INT32_MAX);
  }
  lowering.add_step("view", in, parts, [node = Node(operation), opset = lowering.draft.opset, in, parts](Frame& frame) {
    const HeldMap& whole = frame.map(in[0]);
    const Index lengths = split_lengths({node, opset, frame.tensors(in)}, whole.channels);
    for (std::size_t i = 0, first = 0; i < parts.size(); first += lengths[i++]) {
      require(lengths[i] > 0, "a part is empty");
      frame.set(parts[i], {whole.part(static_cast<Extent>(first), lengths[i]), whole.memory});
    }
  });
  return true;
}

bool slice_of_channels(Lowering& lowering, const Operation& operation) {
  const Draft& draft = lowering.draft;
  const auto is_one = [&](const std::string& value) {
    const Tensor list = draft.constant(value);
    return list.type() == ElementType::int64 && list.count() == 1 && list.elements<Extent>().front() == 1;
  };
  if (!lowering.is_map(operation.input(0)) || !is_one(operation.input(3)) ||
      (!operation.input(4).empty() && !is_one(operation.input(4))) ||
      !has_channels(lowering, operation.outputs.front())) {
    return false;
  }
  const Tensor start = draft.constant(operation.input(1));
  const bool is_known = start.type() == ElementType::int64 && start.count() == 1;
  const Slots in = lowering.with_tensors(lowering.any_map(operation.input(0)), operation);
  const Slot out = lowering.new_view(operation.outputs.front(), in[0],
                                     is_known ? std::optional(start.elements<Extent>().front()) : std::nullopt);
  lowering.add_step("view", in, {out}, [node = Node(operation), opset = draft.opset, in, out](Frame& frame) {
    const HeldMap& whole = frame.map(in[0]);
    const Cut cut = slice_cuts({node, opset, frame.tensors(in)}, shape_of(whole))[1];
    require(cut.count > 0, "it is empty");
    frame.set(out, {whole.part(cut.first, cut.count), whole.memory});
  });
  return true;
}

/// A map already has its channels last.
bool map_transposition(Lowering& lowering, const Operation& operation) {
  const std::string& input = operation.input(0);
  const Index order = operation.integers("perm", {});
  if (order == Index{0, 2, 3, 1} && lowering.is_map(input)) {
    const Slot in = lowering.map(input);
    const Slot out = lowering.new_tensor(operation.outputs.front());
    lowering.add_step("view", {in}, {out}, [&kernels = lowering.kernels, in, out](Frame& frame) {
      HeldMap x = frame.map(in);
      if (x.pitch != x.channels)
        copy_map(kernels, frame.map(in), x = frame.workspace.new_map(shape_of(x)), frame.workspace);
      frame.set(out, x.memory);
    });
    return true;
  }
  const Draft& draft = lowering.draft;
  const auto is_sure = [&](std::size_t axis) { return draft.usual_size(input, axis) > 0; };
  if (order != Index{0, 3, 1, 2} || !draft.is_float(input) || !std::ranges::all_of(order, is_sure)) return false;
  const Slot in = lowering.tensor(input);
  const Slot out = lowering.new_view(operation.outputs.front(), kNoSlot, std::nullopt);
  lowering.add_step("view", {in}, {out}, [in, out](Frame& frame) { frame.set(out, as_map(frame.tensor(in))); });
  return true;
}

// clang-format off
constexpr Table<Rule> kMapRules{
    {{"Convolution"}, first_convolution},
    {{"Convolution"}, convolution},
    {{"MaxPool", "AveragePool"}, pooling},
    {{"GlobalAveragePool", "ReduceMean"}, global_average},
    {{"Resize"}, resizing},
    {{"Activation"}, map_activation},
    {{"Rounding", "Lookup"}, map_rounding},
    {{"Concat"}, concatenation},
    {{"Split"}, map_split},
    {{"Slice"}, slice_of_channels},
    {{"Transpose"}, map_transposition},
};
// clang-format on

}  // namespace

std::span<const Rule> map_rules() { return kMapRules; }

}  // namespace tercel::cpu
