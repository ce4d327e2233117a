#include <algorithm>
#include <map>
#include <variant>

#include "base/error.h"
#include "graph/edit.h"
#include "graph/flow.h"
#include "graph/inference/inference.h"
#include "passes/cells.h"
#include "passes/passes.h"

namespace tercel {
namespace {

/// Nothing if a size depends on data, or is 0.
std::optional<Shape> as_numbers(const std::optional<Dims>& dims) {
  if (!dims) return std::nullopt;
  Shape shape;
  for (const Dim& dim : *dims) shape.push_back(dim.constant().value_or(0));
  return std::ranges::count(shape, 0) > 0 ? std::nullopt : std::optional(shape);
}

Inference infer_with_input(const GraphModel& model, Dims shape, InferenceOptions options = {}) {
  const ValueInfo& input = *model.graph.required_inputs().front();
  options.assumed_inputs[input.name] = Type::tensor(input.type.element, std::move(shape));
  return infer_shapes(model, options);
}

/// Follows the general sizes through a graph beside its fixed ones, and notes each constant that has a size baked in.
class BakedSizes {
 public:
  using Replacement = std::variant<Dims, AnchorTable>;
  /// By the first output of the node that reads it, and which of its inputs it is.
  using Replacements = std::map<std::pair<std::string, std::size_t>, Replacement>;

  BakedSizes(const Graph& graph, const ValueTypes& fixed, int stride, std::array<std::int64_t, 3> counts)
      : flow_(graph), fixed_(fixed), stride_(stride), counts_(counts) {}

  void visit(const Node& node, Facts& facts) {
    for (auto& [name, fact] : std::exchange(displaced_, {})) facts.at(name) = std::move(fact);  // Others may read it.
    if (node.is("Reshape")) visit_target(node, 1, facts);
    if (node.is("Resize") && node.inputs.size() > 3 && !node.inputs[3].empty()) visit_target(node, 3, facts);
    if (!node.is_one_of({"Add", "Sub", "Mul", "Div"})) return;
    for (const std::size_t input : {0, 1}) {
      if (const Constant* constant = flow_.constant(node.inputs.at(input)))
        visit_operand(node, input, *constant, facts);
    }
  }

  const Replacements& replacements() const { return replacements_; }

 private:
  void visit_target(const Node& node, std::size_t target, Facts& facts) {
    const std::optional<Dims>& general = facts.at(node.inputs[0]).type.shape;
    const std::optional<Shape> from = as_numbers(fixed_.at(node.inputs[0]).shape);
    const std::optional<Shape> to = as_numbers(fixed_.at(node.outputs[0]).shape);
    if (!general || as_numbers(general) || !from || !to) return;

    Dims sizes = *general;
    if (node.op_type == "Reshape") sizes = general_target(*general, *from, *to, counts_);
    for (std::size_t axis = 0; node.op_type == "Resize" && axis < sizes.size(); ++axis) {
      sizes[axis] = floor_div(sizes[axis] * (*to)[axis], (*from)[axis]);
    }
    if (!std::ranges::all_of(sizes, [](const Dim& size) { return CellProduct::of(size).has_value(); })) {
      fail(ErrorKind::model, "its sizes are not multiples of the input's");
    }
    assume(node.inputs[target],
           {Type::tensor(ElementType::int64, Dims{std::ssize(sizes)}), Numbers(sizes.begin(), sizes.end())}, facts);
    replacements_.insert_or_assign({node.outputs[0], target}, std::move(sizes));
  }

  void visit_operand(const Node& node, std::size_t input, const Constant& constant, Facts& facts) {
    const Dims other = facts.at(node.inputs[1 - input]).type.shape.value_or(Dims{});
    if (constant.shape.empty() || constant.shape.back() == 1 || other.empty() || other.back().constant()) return;
    replacements_.insert_or_assign({node.outputs[0], input}, AnchorTable(constant, other.back(), stride_, counts_));
    Type type = constant.type();
    type.shape->back() = other.back();
    assume(node.inputs[input], {type}, facts);
  }

  void assume(const std::string& name, Fact fact, Facts& facts) {
    displaced_.emplace_back(name, std::exchange(facts.at(name), std::move(fact)));
  }

  Flow flow_;
  const ValueTypes& fixed_;
  int stride_;
  std::array<std::int64_t, 3> counts_;
  std::vector<std::pair<std::string, Fact>> displaced_;
  Replacements replacements_;
};

void replace_constants(Graph& graph, const BakedSizes::Replacements& replacements, int stride) {
  const std::string input = graph.required_inputs().front()->name;
  GraphBuilder builder(std::move(graph), "free");
  std::vector<Node> nodes = builder.take_nodes();
  const CellCounts counts = CellCounts::of({builder, input}, stride);
  std::map<std::string, std::string> tables;
  for (Node& node : nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const auto found = replacements.find({node.outputs.at(0), i});
      if (found == replacements.end()) continue;
      if (const auto* table = std::get_if<AnchorTable>(&found->second)) {
        if (!tables.contains(node.inputs[i])) tables[node.inputs[i]] = table->build(counts).name();
        node.inputs[i] = tables.at(node.inputs[i]);
      } else {
        Operands sizes;
        for (const Dim& size : std::get<Dims>(found->second)) sizes.push_back(counts(*CellProduct::of(size)));
        node.inputs[i] = list_of(sizes).name_in(builder);
      }
    }
    builder.add(std::move(node));
  }
  graph = std::move(builder).graph();
  prune(graph);
}

/// At its own size each value must have the shape that it had. The tables' values have been compared already, so it
/// then computes what it did. At another size its shapes must agree, and its outputs must follow the batch.
void check(const GraphModel& freed, const ValueTypes& before, const Dims& own, const Dims& other) {
  const Inference at_own_size = infer_with_input(freed, own);
  for (const auto& [name, type] : at_own_size.types.at(&freed.graph)) {
    if (before.contains(name) && as_numbers(before.at(name).shape) != as_numbers(type.shape)) {
      fail(ErrorKind::model, "the value '{}' would change its shape", name);
    }
  }
  const Inference at_other_size = infer_with_input(freed, other);
  for (const ValueInfo& output : freed.graph.outputs) {
    const Dims shape = at_other_size.types.at(&freed.graph).at(output.name).shape.value_or(Dims{});
    if (shape.empty() || shape[0] != other[0])
      fail(ErrorKind::model, "its output '{}' does not follow the batch", output.name);
  }
}

}  // namespace

void free_input(GraphModel& model, FreeAxes axes, int stride) {
  constexpr std::int64_t kOldestUsable = 13;  // For the nodes that are added.
  Dims& declared = picture_input(model.graph);
  const Shape own{declared[0].constant().value_or(1), declared[1].constant().value_or(3),
                  declared[2].constant().value_or(0), declared[3].constant().value_or(0)};
  const std::array counts{own[0], own[2] / stride, own[3] / stride};
  const bool has_size = own[2] > 0 && own[3] > 0;
  if (!has_size || own[0] < 1 ||
      (axes.size && (own[2] % stride != 0 || own[3] % stride != 0 || counts[1] < 2 || counts[2] < 2))) {
    fail(ErrorKind::model, "its size is not fixed at twice its stride, {}, or a larger multiple", stride);
  }
  axes.batch = axes.batch || !declared[0].constant();

  Dims general(own.begin(), own.end());
  Dims other = general;
  Dims named = general;
  const auto free_axis = [&](std::size_t axis, const CellProduct& size, const char* name) {
    general[axis] = size.dim();
    other[axis] = own[axis] + size.factor * static_cast<std::int64_t>(axis + 1);
    named[axis] = Dim::symbol(name);
  };
  if (axes.batch) free_axis(0, {.pictures = true}, "batch");
  if (axes.size) free_axis(2, {.factor = stride, .rows = true}, "height");
  if (axes.size) free_axis(3, {.factor = stride, .columns = true}, "width");

  GraphModel freed = model;
  if (freed.opset() < kOldestUsable) convert_opset(freed, kOldestUsable);
  fold_constants(freed);
  const ValueTypes fixed = infer_with_input(freed, {own.begin(), own.end()}).types.at(&freed.graph);
  BakedSizes baked(freed.graph, fixed, stride, counts);
  InferenceOptions options;
  options.before_node = [&](const Node& node, Facts& facts) {
    concerning(node.describe(), ErrorKind::model, [&] { baked.visit(node, facts); });
  };
  const ValueTypes sized = infer_with_input(freed, general, options).types.at(&freed.graph);

  // Anchors that no map of the input decides cannot follow its size.
  const auto is_sized = [](const Dim& dim) { return CellProduct::of(dim).value_or(CellProduct()).rows; };
  const auto has_sized_axis = [&](const auto& entry) {
    const Dims* target = std::get_if<Dims>(&entry.second);
    return target == nullptr || std::ranges::any_of(*target, is_sized);
  };
  if (axes.size && sized.at(freed.graph.outputs.at(0).name).shape.value_or(Dims{}).size() == 3 &&
      std::ranges::none_of(baked.replacements(), has_sized_axis)) {
    fail(ErrorKind::model, "its output is not made from the cells of its input");
  }

  replace_constants(freed.graph, baked.replacements(), stride);
  picture_input(freed.graph) = named;
  check(freed, fixed, {own.begin(), own.end()}, other);
  declare_outputs(freed);
  model = std::move(freed);
}

}  // namespace tercel
