// The operations that give maps. A convolution always does, and the others do if their input is one already.

#include "cpu/layers/elementwise.h"
#include "cpu/layers/moving.h"
#include "cpu/layers/planar_convolution.h"
#include "cpu/layers/sliding.h"
#include "cpu/ops/layout.h"
#include "cpu/plan/lowering.h"

namespace tercel::cpu {
namespace {

/// With their weights, as the rewrites have left them.
Filters filters_of(const Draft& draft, const Operation& operation) {
  Filters filters = operation.filters;
  filters.activation = operation.activation;
  if (!operation.weights.empty()) {
    const Tensor stored = draft.constant(operation.weights);
    if (filters.window.is_pointwise() && filters.groups == 1 && stored.shape()[1] != filters.inputs) {
      const Shape part{filters.outputs, filters.inputs};
      const Tensor cut(stored.type(), part);
      copy_elements(part, {stored, {stored.shape()[1], 1}, operation.first_input}, {cut, strides_of(part)});
      filters.set_weights(cut);
    } else {
      filters.set_weights(stored);
    }
  }
  if (operation.gains.empty()) return filters;
  filters.weights = copy_of(filters.weights);
  for (Extent output = 0; output < filters.outputs; ++output) {
    const Tensor own = filters.weights[output];
    for (float& weight : own.elements<float>()) weight *= operation.gains[output];
  }
  return filters;
}

std::string describe(std::string_view method, const ConvolutionShape& shape) {
  const auto& [down, along] = shape.window.slides();
  return fmt::format("{} {}x{}{}{}, {} to {}", method, down.taps, along.taps,
                     down.stride > 1 ? fmt::format("/{}", down.stride) : "", shape.window.is_transposed() ? " up" : "",
                     shape.inputs, shape.outputs);
}

bool has_addends(const Operation& layer) { return !layer.input(1).empty() || !layer.input(2).empty(); }

bool first_convolution(Lowering& lowering, const Operation& operation) {
  const ConvolutionShape shape = operation.filters;
  if (lowering.is_map(operation.input(0)) || has_addends(operation) || !PlanarConvolution::suits(shape)) return false;
  const auto layer = std::make_shared<const PlanarConvolution>(lowering.kernels, filters_of(lowering.draft, operation));
  const Slot in = lowering.tensor(operation.input(0));
  const Slot out = lowering.new_map(operation.outputs.front());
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
  const auto layer = std::make_shared<std::unique_ptr<const Convolution>>();
  lowering.packings.emplace_back([&draft = lowering.draft, &kernels = lowering.kernels, &operation, layer, method] {
    *layer = Convolution::make(kernels, filters_of(draft, operation), method);
  });

  const Slots in{lowering.map(operation.input(0)), lowering.map(operation.input(1)), lowering.map(operation.input(2))};
  const Slot out = lowering.new_map(operation.outputs.front());
  lowering.add_step(describe(name_of(method), shape), in, {out},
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
  const Slots in = lowering.map_and_tensors(operation);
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

bool activation(Lowering& lowering, const Operation& operation) {
  return from_map(lowering, operation, "activation",
                  [&kernels = lowering.kernels, function = operation.activation](
                      Frame& frame, const Operands& /*operands*/, const Map& x, Slot out) {
                    const Shape shape = shape_of(x);
                    activate(kernels, function, shape, operand_of(x, shape),
                             operand_of(frame.new_map(out, shape), shape), frame.workspace);
                  });
}

bool has_channel_axis(const Operation& operation) { return (operation.integer("axis", 0) + 4) % 4 == 1; }

bool has_channels(const Lowering& lowering, const std::string& value) {
  return lowering.draft.fixed_size(value, 1) > 0;
}

bool concatenation(Lowering& lowering, const Operation& operation) {
  if (std::ranges::none_of(operation.inputs, [&](const std::string& input) { return lowering.is_map(input); }) ||
      !std::ranges::all_of(operation.inputs, [&](const std::string& input) { return has_channels(lowering, input); }) ||
      !has_channel_axis(operation)) {
    return false;
  }
  Slots parts;
  for (const std::string& input : operation.inputs) parts.push_back(lowering.map(input));
  const Slot out = lowering.new_map(operation.outputs.front());
  lowering.note_concatenation(parts, out);
  lowering.add_step("join", parts, {out}, [parts, out](Frame& frame) {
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
      if (to.data != from.data) copy_map(from, to, frame.workspace);
    }
  });
  return true;
}

bool split(Lowering& lowering, const Operation& operation) {
  if (!lowering.is_map(operation.input(0)) || !has_channel_axis(operation) ||
      !std::ranges::all_of(operation.outputs,
                           [&](const std::string& output) { return has_channels(lowering, output); })) {
    return false;
  }
  const Slots in = lowering.map_and_tensors(operation);
  Slots parts;
  for (Extent first = 0; const std::string& output : operation.outputs) {
    lowering.note_view(parts.emplace_back(lowering.new_map(output)), in[0], first);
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
  if (!is_one(operation.input(3)) || (!operation.input(4).empty() && !is_one(operation.input(4))) ||
      !has_channels(lowering, operation.outputs.front())) {
    return false;
  }
  const bool is_lowered =
      from_map(lowering, operation, "view", [](Frame& frame, const Operands& operands, const HeldMap& x, Slot out) {
        const Cut cut = slice_cuts(operands, shape_of(x))[1];
        require(cut.count > 0, "it is empty");
        frame.set(out, {x.part(cut.first, cut.count), x.memory});
      });
  if (!is_lowered) return false;
  const Tensor start = draft.constant(operation.input(1));
  const bool is_known = start.type() == ElementType::int64 && start.count() == 1;
  lowering.note_view(lowering.map(operation.outputs.front()), lowering.map(operation.input(0)),
                     is_known ? std::optional(start.elements<Extent>().front()) : std::nullopt);
  return true;
}

/// A map already has its channels last.
bool transposition(Lowering& lowering, const Operation& operation) {
  const std::string& input = operation.input(0);
  const Index order = operation.integers("perm", {});
  if (order == Index{0, 2, 3, 1} && lowering.is_map(input)) {
    const Slot in = lowering.map(input);
    const Slot out = lowering.new_tensor(operation.outputs.front());
    lowering.add_step("view", {in}, {out}, [in, out](Frame& frame) {
      HeldMap x = frame.map(in);
      if (x.pitch != x.channels) copy_map(frame.map(in), x = frame.workspace.new_map(shape_of(x)), frame.workspace);
      frame.set(out, x.memory);
    });
    return true;
  }
  const Draft& draft = lowering.draft;
  const auto is_sure = [&](std::size_t axis) { return draft.usual_size(input, axis) > 0; };
  if (order != Index{0, 3, 1, 2} || !draft.is_float(input) || !std::ranges::all_of(order, is_sure)) return false;
  const Slot in = lowering.tensor(input);
  const Slot out = lowering.new_map(operation.outputs.front());
  lowering.note_view(out, kNoSlot, std::nullopt);
  lowering.add_step("view", {in}, {out}, [in, out](Frame& frame) { frame.set(out, as_map(frame.tensor(in))); });
  return true;
}

// clang-format off
constexpr Table<Rule> kRules{
    {{"Convolution"}, first_convolution},
    {{"Convolution"}, convolution},
    {{"MaxPool", "AveragePool"}, pooling},
    {{"GlobalAveragePool", "ReduceMean"}, global_average},
    {{"Resize"}, resizing},
    {{"Activation"}, activation},
    {{"Concat"}, concatenation},
    {{"Split"}, split},
    {{"Slice"}, slice_of_channels},
    {{"Transpose"}, transposition},
};
// clang-format on

}  // namespace

std::span<const Rule> map_rules() { return kRules; }

}  // namespace tercel::cpu
