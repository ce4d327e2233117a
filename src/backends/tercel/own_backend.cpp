#include "backends/tercel/own_backend.h"

#include "base/stopwatch.h"
#include "cpu/plan/make_plan.h"
#include "graph/onnx/external_data.h"
#include "passes/passes.h"

namespace tercel {
namespace {

Port port_of(const std::string& name, const Type& type) {
  Port port{name, type.element};
  for (const Dim& dim : type.shape.value_or(Dims())) port.shape.push_back(dim.constant().value_or(kDynamic));
  return port;
}

class OwnRequest final : public Request {
 public:
  OwnRequest(const cpu::Plan& plan, const Signature& signature, int threads)
      : plan_(plan), signature_(signature), threads_(threads), buffers_(signature.inputs.size()) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    const Port& port = signature_.inputs.at(index);
    const auto fits = [](std::int64_t declared, std::int64_t size) { return declared == kDynamic || declared == size; };
    if (!port.shape.empty() && !std::ranges::equal(port.shape, shape, fits))
      fail(ErrorKind::model, "its input '{}' is {}, and cannot take {}", port.name, to_string(port.shape),
           to_string(shape));
    return buffers_[index].resize(port.type, shape);
  }

  std::vector<Tensor> run() override {
    run_plan({});
    std::vector<Tensor> borrowed;  // Only this request may give them back to its arena.
    borrowed.reserve(outputs_.size());
    for (const Tensor& output : outputs_) borrowed.emplace_back(output.type(), output.shape(), output.data());
    return borrowed;
  }

  std::vector<LayerCost> profile(int runs) override {
    std::vector<std::vector<cpu::StepCost>> costs(runs, std::vector<cpu::StepCost>(plan_.steps.size()));
    for (std::vector<cpu::StepCost>& of_run : costs) run_plan(of_run);
    std::vector<LayerCost> layers;
    for (std::size_t step = 0; step < plan_.steps.size(); ++step) {
      std::ranges::nth_element(costs, costs.begin() + runs / 2, {},
                               [&](const auto& of_run) { return of_run[step].milliseconds; });
      const cpu::StepCost median = costs[runs / 2][step];
      layers.push_back({plan_.steps[step].node, plan_.steps[step].kernel, median.milliseconds, median.operations});
    }
    return layers;
  }

 private:
  void run_plan(std::span<cpu::StepCost> costs) {
    outputs_.clear();  // First, so that this run can reuse their memory.
    std::vector<Tensor> inputs(buffers_.size());
    std::ranges::transform(buffers_, inputs.begin(), &TensorBuffer::tensor);
    cpu::Workspace workspace(arena_, threads_);
    outputs_ = plan_.run(inputs, workspace, costs);
  }

  const cpu::Plan& plan_;
  const Signature& signature_;
  int threads_;
  std::vector<TensorBuffer> buffers_;
  cpu::Arena arena_;
  std::vector<Tensor> outputs_;
};

class OwnProgram final : public Program {
 public:
  OwnProgram(const GraphModel& model, const CompileOptions& options)
      : concurrency_(std::min(options.concurrency, options.threads)), threads_(options.threads_per_request()) {
    Inference inference;
    try {
      inference = infer_shapes(model);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      throw MissingOperator(error.what());  // Another runtime may be less strict.
    }
    if (const std::optional<std::string> obstacle = cpu::obstacle_to_plan(model, inference))
      throw MissingOperator(fmt::format("Tercel's own back end lacks {}", *obstacle));
    const cpu::PlanOptions planning{
        .threads = options.threads,
        .usual_size = options.engine.size,
        .for_codes = cpu::best_dot_kernels(/*takes_codes=*/true, options.may_use_tiles),
        .for_halves =
            options.allow_half ? cpu::best_dot_kernels(/*takes_codes=*/false, options.may_use_tiles) : nullptr};
    plan_ = cpu::make_plan(model, inference, planning);
    if (planning.for_halves != nullptr) precision_ = ElementType::bfloat16;

    const ValueTypes& types = inference.types.at(&model.graph);
    for (const ValueInfo* input : model.graph.required_inputs())
      signature_.inputs.push_back(port_of(input->name, inference.inputs.at(input->name)));
    for (const ValueInfo& output : model.graph.outputs)
      signature_.outputs.push_back(port_of(output.name, types.at(output.name)));
  }

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return {"CPU", precision_}; }

  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<OwnRequest>(plan_, signature_, threads_);
  }

 private:
  int concurrency_;
  int threads_;
  ElementType precision_ = ElementType::float32;
  cpu::Plan plan_;
  Signature signature_;
};

class OwnBackend final : public Backend {
 public:
  std::string version() const override { return fmt::format("Tercel's {} kernels", cpu::best_kernels().name); }

  std::vector<std::string> devices() const override { return {"cpu"}; }

  std::unique_ptr<Program> compile(const ModelContent& content, const CompileOptions& options) const override {
    if (content.graph == nullptr)
      throw MissingOperator("Tercel's own back end takes only a graph that Tercel has read");
    bool is_ready = content.graph->functions.empty() && !has_integer_operators(*content.graph) &&
                    !has_windows_on_lines(*content.graph);
    for_each_constant(*content.graph,
                      [&](const Constant& constant) { is_ready = is_ready && constant.external.empty(); });
    if (is_ready) return std::make_unique<OwnProgram>(*content.graph, options);
    GraphModel model = *content.graph;
    ExternalData(model, {}).bring_inside();
    inline_functions(model);
    if (has_integer_operators(model)) spell_out_integer_operators(model);
    lines_as_maps(model);
    return std::make_unique<OwnProgram>(model, options);
  }
};

}  // namespace

bool cpu_has_tiles() { return std::ranges::any_of(cpu::dot_kernels(), &cpu::DotKernels::uses_tiles); }

const Backend& own_backend() {
  static const OwnBackend backend;
  return backend;
}

}  // namespace tercel
