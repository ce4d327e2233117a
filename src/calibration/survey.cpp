#include "calibration/survey.h"

#include <map>
#include <ranges>
#include <unordered_set>

#include "cpu/plan/draft.h"
#include "cpu/plan/make_plan.h"
#include "graph/flow.h"

namespace tercel {
namespace {

using Names = std::unordered_set<std::string>;

bool has_any(const Names& names, const std::vector<std::string>& values) {
  return std::ranges::any_of(values, [&](const std::string& value) { return names.contains(value); });
}

std::optional<Survey::Layer> as_layer(const cpu::Draft& draft, const cpu::Operation& node) {
  constexpr std::int64_t kLeastChannels = 8;
  const bool is_convolution = node.is("Conv") && node.integer("group", 1) == 1;
  const bool is_product =
      node.is("MatMul") || (node.is("Gemm") && node.integer("transA", 0) == 0 && cpu::real_of(node, "alpha", 1) == 1 &&
                            cpu::real_of(node, "beta", 1) == 1);
  const Shape* shape = draft.constant_shape(node.input(1));
  if ((!is_convolution && !is_product) || shape == nullptr || shape->size() != (is_convolution ? 4 : 2) ||
      !draft.is_float(node.input(1)) || std::min((*shape)[0], (*shape)[1]) < kLeastChannels) {
    return std::nullopt;
  }
  Survey::Layer layer{.node = node.describe(),
                      .input = {node.input(0), is_convolution},
                      .output = node.outputs.front(),
                      .weights = draft.constant(node.input(1)),
                      .outputs_axis = is_convolution || node.integer("transB", 0) != 0 ? 0U : 1U};
  layer.bias.resize(layer.outputs());
  if (node.input(2).empty()) return layer;
  const Tensor bias = draft.constant(node.input(2));
  if (bias.type() != ElementType::float32 || bias.shape() != Shape{layer.outputs()}) return std::nullopt;
  std::ranges::copy(bias.elements<const float>(), layer.bias.begin());
  return layer;
}

std::vector<Survey::Layer> find_layers(const cpu::Draft& draft) {
  std::vector<Survey::Layer> layers;
  Names chosen;  // The values that depend on a choice, which a small change turns into another.
  for (const cpu::Operation& node : draft.operations) {
    if (node.is_one_of({"TopK", "NonMaxSuppression", "NonZero"}) || has_any(chosen, node.inputs)) {
      chosen.insert(node.outputs.begin(), node.outputs.end());
    } else if (std::optional<Survey::Layer> layer = node.is_dead() ? std::nullopt : as_layer(draft, node)) {
      layers.push_back(*std::move(layer));
    }
  }
  return layers;
}

/// The inputs of which it only gives some elements again, if it does so to maps.
std::span<const std::string> moved_by(const cpu::Draft& draft, const cpu::Operation& node) {
  if (node.is_dead() || !draft.is_float(node.input(0)) || draft.rank_of(node.input(0)) != 4U) return {};
  if (node.is("Concat")) return node.inputs;
  const bool keeps_axes = node.is_one_of({"MaxPool", "Resize", "Slice", "Split"});
  return std::span(node.inputs).first(node.is("Identity") || (keeps_axes && only_selects(node)) ? 1 : 0);
}

/// Disjoint sets of names.
class Kinship {
 public:
  std::string head_of(std::string name) {
    for (auto parent = parents_.find(name); parent != parents_.end(); parent = parents_.find(name)) {
      if (const auto next = parents_.find(parent->second); next != parents_.end()) parent->second = next->second;
      name = parent->second;
    }
    return name;
  }

  void join(const std::string& a, const std::string& b) {
    if (head_of(a) != head_of(b)) parents_.emplace(head_of(a), head_of(b));
  }

 private:
  std::unordered_map<std::string, std::string> parents_;
};

std::vector<Survey::Family> find_families(const Graph& graph, const cpu::Draft& draft,
                                          const std::vector<Survey::Layer>& layers) {
  Kinship kinship;
  for (const cpu::Operation& node : draft.operations) {
    const std::span moved = moved_by(draft, node);
    for (const std::string& input : moved) kinship.join(input, node.outputs.front());
    for (const std::string& output : node.outputs) kinship.join(output, moved.empty() ? output : moved.front());
  }

  std::map<std::string, Survey::Family> families;
  Names of_layers;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].input.is_map) families[kinship.head_of(layers[i].input.value)].layers.push_back(i);
    of_layers.insert(layers[i].output);
  }
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const ValueInfo& port : *ports) families.erase(kinship.head_of(port.name));
  }
  for (const cpu::Operation& node : draft.operations) {
    if (node.is_dead() || !moved_by(draft, node).empty()) continue;
    for (const std::string& output : node.outputs) {
      if (const auto found = families.find(kinship.head_of(output)); found != families.end())
        found->second.sources.push_back(output);
    }
    if (node.is_one_of({"Add", "Shape"}) || of_layers.contains(node.outputs.front())) continue;
    for (const std::string& input : node.inputs) families.erase(kinship.head_of(input));
  }
  const auto found = std::views::values(families);
  return {found.begin(), found.end()};
}

}  // namespace

Survey survey(const GraphModel& model) {
  const Inference inference = infer_shapes(model);
  const cpu::Draft draft(model.graph, model.opset(), inference,
                         cpu::usual_sizes(inference, cpu::PlanOptions().usual_size));
  Survey found{find_layers(draft)};
  found.families = find_families(model.graph, draft, found.layers);
  return found;
}

}  // namespace tercel
