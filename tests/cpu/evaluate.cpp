// Runs graphs on Tercel's own back end, for the Python tests.
//
// Usage: tercel_evaluate plain|THREADS FOLDER...
//
// A folder has model.onnx, and inputs.onnx, whose constants are the inputs. It gets outputs.onnx likewise, or else
// lacks.txt or error.txt with the reason.

#include "base/file.h"
#include "cpu/ops/operators.h"
#include "cpu/plan/make_plan.h"
#include "graph/constant.h"
#include "graph/onnx/onnx.h"
#include "passes/passes.h"

namespace tercel {
namespace {

void evaluate(const fs::path& folder, const cpu::PlanOptions& options) {
  GraphModel model = read_onnx_file(folder / "model.onnx");
  if (has_integer_operators(model)) spell_out_integer_operators(model);
  if (has_windows_on_lines(model)) lines_as_maps(model);
  const Inference inference = infer_shapes(model);
  if (const auto obstacle = cpu::obstacle_to_plan(model, inference))
    return write_atomically(folder / "lacks.txt", *obstacle);
  const cpu::Plan plan = cpu::make_plan(model, inference, options);

  GraphModel values = read_onnx_file(folder / "inputs.onnx");
  cpu::Tensors inputs;
  for (const Constant& constant : std::exchange(values.graph.constants, {})) inputs.push_back(cpu::tensor_of(constant));
  cpu::Arena arena;
  cpu::Workspace workspace(arena, options.threads);
  for (const Tensor& output : plan.run(inputs, workspace))
    values.graph.constants.push_back(make_constant(std::to_string(values.graph.constants.size()), output));
  write_atomically(folder / "outputs.onnx", write_onnx(values));
}

}  // namespace

}  // namespace tercel

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool is_plain = words.at(0) == "plain";
  for (const std::string& folder : std::span(words).subspan(1)) {
    try {
      tercel::evaluate(folder, {.threads = is_plain ? 1 : std::stoi(words[0]), .is_plain = is_plain});
    } catch (const tercel::Error& error) {
      tercel::write_atomically(folder + "/error.txt", error.what());
    }
  }
}
