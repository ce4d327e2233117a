#include "arithmetic.h"

#include <future>

#include "base/cores.h"
#include "base/stopwatch.h"
#include "cpu/kernels/kernels.h"
#include "graph/cost.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {

double measure_peak() {
  constexpr int kSteps = 200'000'000;
  const Stopwatch watch;
  std::vector<std::future<double>> cores(available_cores());
  for (auto& core : cores)
    core = std::async(std::launch::async, [] { return cpu::best_kernels().keep_busy(kSteps) / 2; });
  double done = 0;
  for (auto& core : cores) done += core.get();
  return done / watch.elapsed() * 1000;
}

double count_multiply_adds(GraphModel model, Size input) {
  fix_input(model, 1, input);
  double total = 0;
  for (const Dim& flops : count_flops(model, infer_shapes(model)))
    total += static_cast<double>(flops.constant().value()) / 2;
  return total;
}

}  // namespace tercel
