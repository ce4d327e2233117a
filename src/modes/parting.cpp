#include "modes/parting.h"

#include <cmath>
#include <numeric>

#include "backends/choice.h"
#include "cpu/plan/make_plan.h"
#include "cpu/plan/rewrites.h"
#include "graph/probes.h"
#include "passes/passes.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

constexpr double kRounding = 1e-3;  // Float32 stays well under this error, and 16 bits do not.

double relative_error(const Tensor& first, const Tensor& second) {
  if (first.shape() != second.shape()) return HUGE_VAL;
  double errors = 0;
  double squares = 0;
  const std::span others = second.elements<const float>();
  for (std::size_t i = 0; const double value : first.elements<const float>()) {
    errors += std::pow(value - others[i++], 2);
    squares += value * value;
  }
  if (std::isnan(errors)) return HUGE_VAL;
  return errors == 0 ? 0 : std::sqrt(errors / squares);
}

/// A model's layers as our back end sees them, each with its norm and activation, and what they give for a picture.
class Layers {
 public:
  Layers(const Contender& contender, const Image& picture) {
    const ModelFile file = contender.stage.rewritten_for(contender.step.variant).value.value();
    GraphModel graph = *file.graph;
    if (has_integer_operators(graph)) spell_out_integer_operators(graph);
    const std::vector<Probe> probes = list(graph);
    LoadOptions options = contender.stage.options();
    options.backend = contender.step.network->program().backend().module.file;
    // A runtime refuses a graph without outputs.
    program_.emplace(probes.empty() ? file : file.with_graph(with_probes(std::move(graph), probes)),
                     choose_backends(options, file));

    const Recipe& recipe = contender.step.recipe;
    const ImageInfo geometry = plan_input(recipe, picture.size());
    const Shape shape = contender.step.network->input_shape(recipe, 1, geometry.size());
    request_ = program_->acquire(shape);
    const Tensor batch = request_->input(0, shape);
    for (std::int64_t slot = 0; slot < shape.front(); ++slot) preprocess(picture, recipe, geometry, batch[slot]);
    input = cpu::copy_of(batch[0].to_float32());
    if (!probes.empty()) outputs = request_->run();
    // Of a larger batch, only the first picture.
    for (Tensor& output : outputs)
      output = output.rank() > 0 && output.shape().front() == shape.front() ? output[0] : output;
  }

  std::vector<std::string> nodes;
  Tensor input;
  std::vector<Tensor> outputs;

 private:
  std::vector<Probe> list(const GraphModel& graph) {
    const Inference inference = infer_shapes(graph);
    cpu::Draft draft(graph.graph, graph.opset(), inference, cpu::usual_sizes(inference, cpu::PlanOptions().usual_size));
    cpu::rewrite(draft);
    std::set<std::string> halves;  // Of layers that a rewrite has split in two. The graph has no such value.
    for (const cpu::Operation& operation : draft.operations) {
      if (operation.enlargement > 1) halves.insert(operation.input(cpu::kBefore));
    }
    std::vector<Probe> probes;
    for (const cpu::Operation& operation : draft.operations) {
      if (!operation.is_one_of({"Convolution", "Linear"}) || halves.contains(operation.outputs.front())) continue;
      nodes.push_back(operation.layer_name);
      probes.push_back({operation.outputs.front()});
    }
    return probes;
  }

  std::optional<SharedProgram> program_;
  std::shared_ptr<Request> request_;  // It holds the outputs.
};

/// Exporters order a network's branches differently, so a layer's twin is the nearest of those with its shape.
std::optional<Parting> first_to_part(const Layers& first, const Layers& second) {
  const std::size_t layers = first.outputs.size();
  const auto has_twin = [&](const Tensor& output) {
    return std::ranges::count(second.outputs, output.shape(), &Tensor::shape) > 0;
  };
  if (const double error = relative_error(first.input, second.input); error > kRounding)
    return Parting{"", 0, layers, error};
  if (layers == 0 || second.outputs.empty())
    fail(ErrorKind::argument, "only convolutions and matrix products in float32 are, and one model has none");
  if (10 * std::ranges::count_if(first.outputs, has_twin) < 9 * std::ssize(second.outputs) ||
      10 * second.outputs.size() < 9 * layers) {
    fail(ErrorKind::argument, "they are different networks");
  }
  for (std::size_t layer = 0; layer < layers; ++layer) {
    if (!has_twin(first.outputs[layer])) continue;
    double error = HUGE_VAL;
    for (const Tensor& twin : second.outputs)
      error = std::min(error, error > kRounding ? relative_error(first.outputs[layer], twin) : error);
    if (error > kRounding) return Parting{first.nodes[layer], layer + 1, layers, error};
  }
  return std::nullopt;
}

}  // namespace

Attempt<std::optional<Parting>> find_parting(const Contender& first, const Contender& second, const Image& picture) {
  if (!second.stage.file().graph)
    return {.reason = fmt::format("only its runtime reads {} models", second.stage.file().format)};
  return attempt(first.stage.file(), [&] { return first_to_part(Layers(first, picture), Layers(second, picture)); });
}

}  // namespace tercel
