#include "sparse/trace.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "graph/rearrange.h"

namespace tercel {
namespace {

using Slot = Decoder::Slot;
using Kind = Decoder::Step::Kind;

constexpr std::size_t kMostSteps = 100'000;
constexpr int kMostDepth = 200;

using Operator = std::pair<std::string_view, Kind>;
constexpr auto kOperators = std::to_array<Operator>({
    {"Add", Kind::add},
    {"Sub", Kind::subtract},
    {"Mul", Kind::multiply},
    {"Div", Kind::divide},
    {"Exp", Kind::exp},
    {"Sigmoid", Kind::sigmoid},
    {"Sin", Kind::sine},
    {"Cos", Kind::cosine},
});

/// A value as it is for one anchor of one picture.
struct Column {
  std::size_t anchor_axis = 0;
  Shape shape;  ///< With 1 for the batch and the anchors.
  std::vector<Slot> slots;
};

[[noreturn]] void refuse(const Node& node) {
  fail(ErrorKind::model, "{} is not a step that Tercel takes for each anchor alone", node.describe());
}

std::size_t counted_from_front(std::int64_t axis, std::size_t rank) { return axis < 0 ? axis + rank : axis; }

class Tracer {
 public:
  Tracer(const GraphModel& model, const Inference& inference, const Flow& flow)
      : inference_(inference),
        types_(inference.types.at(&model.graph)),
        flow_(flow),
        opset_(model.opset()),
        batch_(dims_of(model.graph.required_inputs().at(0)->name).at(0)) {}

  Trace trace(const std::string& output) && {
    if (dims_of(output).size() != 3) fail(ErrorKind::model, "its output is not one of anchors");
    anchors_ = dims_of(output)[2];
    const Column& rows = column_of(output, 0);
    if (rows.anchor_axis != 2 || dims_of(output)[0] != batch_)
      fail(ErrorKind::model, "its output has no column for each anchor");
    trace_.decoder.rows = rows.slots;
    return std::move(trace_);
  }

 private:
  /// A batch must stay on the first axis. A single picture needs no axis, and Core ML's exports drop it.
  bool has_batch() const { return batch_ != 1; }

  const Dims& dims_of(const std::string& value) const {
    const Type& type = types_.at(value);
    if (!type.shape || type.element != ElementType::float32)
      fail(ErrorKind::model, "'{}' is not float32 of a known rank", value);
    return *type.shape;
  }

  /// The value's shape with 1 for its batch and on this axis, which must hold the anchors.
  Shape reduced(const Node& node, const std::string& value, std::size_t anchor_axis) const {
    const Dims& dims = dims_of(value);
    if (anchor_axis >= dims.size() || dims[anchor_axis] != anchors_) refuse(node);
    if (has_batch() && (anchor_axis == 0 || dims[0] != batch_)) refuse(node);
    Dims rest = dims;
    rest[anchor_axis] = 1;
    if (has_batch()) rest[0] = 1;
    const std::int64_t count = product(rest).constant().value_or(0);
    if (count < 1 || std::cmp_greater(count, kMostSteps)) refuse(node);
    Shape shape;
    for (const Dim& dim : rest) shape.push_back(dim.constant().value_or(0));
    return shape;
  }

  Slot add(Decoder::Step step) {
    std::vector<Decoder::Step>& steps = trace_.decoder.steps;
    if (steps.size() == kMostSteps) fail(ErrorKind::model, "its head takes too many steps for each anchor");
    steps.push_back(step);
    return static_cast<Slot>(steps.size() - 1);
  }

  Slot add_source(TracedSource source) {
    trace_.sources.push_back(std::move(source));
    return add({Kind::source, static_cast<Slot>(trace_.sources.size() - 1)});
  }

  const Column& column_of(const std::string& value, int depth) {
    if (const auto found = columns_.find(value); found != columns_.end()) return found->second;
    const Node* node = flow_.source(value);
    if (node == nullptr || !flow_.is_data(value) || depth > kMostDepth)
      fail(ErrorKind::model, "'{}' does not come from the pixels of a map", value);
    if (std::optional<Column> maps = from_maps(*node)) return columns_[value] = *std::move(maps);

    const auto* arithmetic = std::ranges::find(kOperators, node->op_type, &Operator::first);
    if (arithmetic != kOperators.end() && node->is(arithmetic->first))
      return columns_[value] = elementwise(*node, arithmetic->second, depth);
    if (!node->is_one_of({"Concat", "Conv", "Identity", "Reshape", "Slice", "Softmax", "Split", "Squeeze", "Transpose",
                          "Unsqueeze"}))
      refuse(*node);
    const Column& input = column_of(node->inputs[0], depth + 1);
    if (node->op_type == "Softmax") return columns_[value] = softmax(*node, input);
    if (node->op_type == "Conv") return columns_[value] = mixed(*node, input);
    return columns_[value] = moved(*node, value, input, depth);
  }

  // Where anchors begin.

  /// The map that this node flattens to [batch, channels, pixels].
  const std::string* flattened_map(const Node* node) const {
    if (node == nullptr || !node->is("Reshape") || !flow_.is_data(node->inputs[0])) return nullptr;
    const Dims& map = dims_of(node->inputs[0]);
    const bool flattens =
        map.size() == 4 && map[0] == batch_ && dims_of(node->outputs[0]) == Dims{map[0], map[1], map[2] * map[3]};
    // A tensor that has an axis for all anchors is past that point, unless they are one level of one row or column.
    const bool is_past = flattens && (map[2] == anchors_ || map[3] == anchors_) && map[2] != 1 && map[3] != 1;
    return flattens && !is_past && map[1].constant() ? node->inputs.data() : nullptr;
  }

  /// Older heads join their branches' maps before they flatten them.
  void list_channels(const std::string& map, std::vector<TracedSource::Channel>& channels, int depth) const {
    const Node* node = flow_.source(map);
    if (node != nullptr && node->is("Concat") && counted_from_front(node->integer("axis", 0), 4) == 1 && depth < 2) {
      for (const std::string& part : node->inputs) list_channels(part, channels, depth + 1);
      return;
    }
    if (node != nullptr && node->is("Sigmoid") && depth == 1) {
      const std::size_t first = channels.size();
      list_channels(node->inputs[0], channels, 2);
      for (TracedSource::Channel& channel : std::span(channels).subspan(first)) channel.is_squashed = true;
      return;
    }
    const std::int64_t count = dims_of(map)[1].constant().value_or(-1);
    if (count < 0 || !flow_.is_data(map) || std::cmp_greater(count + std::ssize(channels), kMostSteps))
      fail(ErrorKind::model, "'{}' is not a map that Tercel can follow", map);
    for (std::int64_t index = 0; index < count; ++index) channels.push_back({map, static_cast<std::size_t>(index)});
  }

  std::optional<Column> from_maps(const Node& node) {
    const bool joins_levels = node.is("Concat") && counted_from_front(node.integer("axis", 0), 3) == 2 &&
                              dims_of(node.outputs[0]).size() == 3;
    std::vector<std::vector<TracedSource::Channel>> levels;
    Dims sizes;
    for (const std::string& value : joins_levels ? node.inputs : node.outputs) {
      const std::string* map = flattened_map(flow_.source(value));
      if (map == nullptr) return std::nullopt;
      list_channels(*map, levels.emplace_back(), 0);
      sizes.insert(sizes.end(), dims_of(*map).begin() + 2, dims_of(*map).end());
    }
    if (level_sizes_.empty()) level_sizes_ = sizes;
    if (sizes != level_sizes_) refuse(node);

    Column column{2, reduced(node, node.outputs[0], 2)};
    for (std::size_t channel = 0; channel < levels.front().size(); ++channel) {
      TracedSource source;
      for (const auto& level : levels) source.levels.push_back(level.at(channel));
      const auto squashed = std::ranges::count(source.levels, true, &TracedSource::Channel::is_squashed);
      if (squashed != 0 && squashed != std::ssize(levels)) refuse(node);
      const Slot read = add_source(std::move(source));
      column.slots.push_back(squashed != 0 ? add({Kind::sigmoid, read}) : read);
    }
    return column;
  }

  /// An operand that does not depend on the picture, for a result of this rank.
  Column table(const Node& node, const std::string& value, std::size_t rank, std::size_t anchor_axis) {
    Dims dims(rank - dims_of(value).size(), 1);
    dims.insert(dims.end(), dims_of(value).begin(), dims_of(value).end());
    const bool varies = dims[anchor_axis] != 1;
    if ((has_batch() && dims[0] != 1) || (varies && dims[anchor_axis] != anchors_)) refuse(node);
    dims[anchor_axis] = 1;
    if (std::cmp_greater(product(dims).constant().value_or(kMostSteps + 1), kMostSteps)) refuse(node);

    Column column{anchor_axis};
    for (const Dim& dim : dims) column.shape.push_back(dim.constant().value_or(0));
    const std::size_t inner =
        element_count({column.shape.begin() + static_cast<std::ptrdiff_t>(anchor_axis), column.shape.end()});
    const std::optional<std::vector<double>> known = varies ? std::nullopt : inference_.reals(value);
    for (std::size_t i = 0; i < element_count(column.shape); ++i) {
      column.slots.push_back(known ? add({.kind = Kind::constant, .value = static_cast<float>(known->at(i))})
                                   : add_source({{}, value, i / inner, i % inner, inner, varies}));
    }
    return column;
  }

  // The steps after that.

  Column elementwise(const Node& node, Kind kind, int depth) {
    const std::size_t rank = dims_of(node.outputs[0]).size();
    const std::string& data = flow_.is_data(node.inputs[0]) ? node.inputs[0] : node.inputs.at(1);
    const std::size_t anchor_axis = column_of(data, depth + 1).anchor_axis;
    Column result{anchor_axis, reduced(node, node.outputs[0], anchor_axis)};
    std::array<std::vector<Slot>, 2> operands;
    for (std::size_t i = 0; i < std::min(node.inputs.size(), operands.size()); ++i) {
      const std::string& value = node.inputs[i];
      const Column input = flow_.is_data(value) ? column_of(value, depth + 1) : table(node, value, rank, anchor_axis);
      if (input.anchor_axis != anchor_axis || input.shape.size() != rank) refuse(node);
      for (const std::size_t element : broadcast_elements(input.shape, result.shape))
        operands[i].push_back(input.slots[element]);
    }
    for (std::size_t i = 0; i < operands[0].size(); ++i)
      result.slots.push_back(add({kind, operands[0][i], operands[1].empty() ? 0 : operands[1][i]}));
    return result;
  }

  Column softmax(const Node& node, const Column& input) {
    const std::size_t axis = counted_from_front(node.integer("axis", opset_ < 13 ? 1 : -1), input.shape.size());
    if (axis == 0 || axis == input.anchor_axis || (opset_ < 13 && axis + 1 != input.shape.size())) refuse(node);
    const auto count = static_cast<std::size_t>(input.shape[axis]);
    const std::size_t step =
        element_count({input.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, input.shape.end()});
    Column result = input;
    for (std::size_t first = 0; first < input.slots.size(); ++first) {
      if (first / step % count != 0) continue;
      const auto member = [&](std::size_t i) -> Slot& { return result.slots[first + i * step]; };
      const auto over_all = [&](Kind kind) {
        Slot all = member(0);
        for (std::size_t i = 1; i < count; ++i) all = add({kind, all, member(i)});
        return all;
      };
      const Slot largest = over_all(Kind::maximum);
      for (std::size_t i = 0; i < count; ++i) member(i) = add({Kind::exp, add({Kind::subtract, member(i), largest})});
      const Slot total = over_all(Kind::add);
      for (std::size_t i = 0; i < count; ++i) member(i) = add({Kind::divide, member(i), total});
    }
    return result;
  }

  /// A small 1x1 convolution, as takes the expected bin.
  Column mixed(const Node& node, const Column& input) {
    const std::optional<std::vector<double>> weights = inference_.reals(node.inputs[1]);
    Column result{input.anchor_axis, reduced(node, node.outputs[0], input.anchor_axis)};
    const auto inputs = static_cast<std::size_t>(input.shape[1]);
    const std::size_t places = input.slots.size() / inputs;
    const std::optional<std::vector<double>> biases =
        node.inputs.size() > 2 ? inference_.reals(node.inputs[2]) : std::vector<double>(result.shape[1]);
    const bool is_plain = biases && std::ssize(*biases) == result.shape[1] && node.integer("group", 1) == 1 &&
                          node.integers("strides", {1, 1}) == Index{1, 1};
    if (!is_plain || !weights || input.anchor_axis <= 1 || input.shape[0] != 1 ||
        weights->size() != inputs * result.shape[1] || element_count(result.shape) != places * result.shape[1])
      refuse(node);
    for (std::size_t i = 0; i < element_count(result.shape); ++i) {
      Slot sum = add({.kind = Kind::constant, .value = static_cast<float>((*biases)[i / places])});
      for (std::size_t channel = 0; channel < inputs; ++channel) {
        const Slot weight =
            add({.kind = Kind::constant, .value = static_cast<float>((*weights)[i / places * inputs + channel])});
        sum = add({Kind::add, sum, add({Kind::multiply, input.slots[channel * places + i % places], weight})});
      }
      result.slots.push_back(sum);
    }
    return result;
  }

  /// Where a node that only moves elements puts the anchors.
  std::size_t moved_anchor_axis(const Node& node, const Column& input) const {
    if (node.op_type == "Transpose") {
      const Index order = transpose_order(node, input.shape.size());
      if (has_batch() && order[0] != 0) refuse(node);
      return std::ranges::find(order, static_cast<std::int64_t>(input.anchor_axis)) - order.begin();
    }
    if (!node.is_one_of({"Reshape", "Squeeze", "Unsqueeze"})) return input.anchor_axis;
    const Dim before = product(std::span(dims_of(node.inputs[0])).first(input.anchor_axis));
    const Dims& dims = dims_of(node.outputs[0]);
    for (std::size_t axis = has_batch() ? 1 : 0; axis < dims.size(); ++axis) {
      if (dims[axis] == anchors_ && product(std::span(dims).first(axis)) == before) return axis;
    }
    refuse(node);
  }

  Column moved(const Node& node, const std::string& value, const Column& first, int depth) {
    const std::size_t anchor_axis = moved_anchor_axis(node, first);
    Column result{anchor_axis, reduced(node, value, anchor_axis)};
    std::vector<const Column*> inputs{&first};
    for (std::size_t i = 1; node.op_type == "Concat" && i < node.inputs.size(); ++i) {
      inputs.push_back(&column_of(node.inputs[i], depth + 1));
      if (inputs.back()->anchor_axis != anchor_axis) refuse(node);
    }
    const auto shape_of = [&](const std::string& name) {
      return reduced(node, name, flow_.source(name) == &node ? anchor_axis : first.anchor_axis);
    };
    const auto from =
        origins(node, std::ranges::find(node.outputs, value) - node.outputs.begin(), inference_, shape_of);
    if (!from) refuse(node);
    for (const Origin& origin : *from) result.slots.push_back(inputs[origin.input]->slots.at(origin.element));
    return result;
  }

  const Inference& inference_;
  const ValueTypes& types_;
  const Flow& flow_;
  std::int64_t opset_;
  Dim batch_;
  Dim anchors_;
  Dims level_sizes_;  // The height and width of each.
  std::map<std::string, Column> columns_;
  Trace trace_;
};

}  // namespace

Trace trace_anchors(const GraphModel& model, const Inference& inference, const Flow& flow, const std::string& output) {
  return Tracer(model, inference, flow).trace(output);
}

}  // namespace tercel
