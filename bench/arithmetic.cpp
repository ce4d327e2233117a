#include "arithmetic.h"

#include <future>

#include "base/cores.h"
#include "base/stopwatch.h"
#include "graph/cost.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "arithmetic.cpp"
#include <hwy/foreach_target.h>  // Includes this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Each sum waits only for itself, and twelve fill the pipelines of any CPU. Gives how many multiply-adds were done.
template <class... Sums>
double multiply_and_add(int steps, Sums... sums) {
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, 1 / static_cast<float>(steps));
  for (int step = 0; step < steps; ++step) ((sums = hn::MulAdd(factor, factor, sums)), ...);
  const bool is_used = (hn::GetLane(sums) + ...) > 0;
  return is_used ? static_cast<double>(steps) * sizeof...(sums) * static_cast<double>(hn::Lanes(d)) : 0;
}

double keep_busy(int steps) {
  const auto at = [](float start) { return hn::Iota(hn::ScalableTag<float>(), start); };
  return multiply_and_add(steps, at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11), at(12));
}

}  // namespace
}  // namespace tercel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercel {

HWY_EXPORT(keep_busy);

double measure_peak() {
  constexpr int kSteps = 200'000'000;
  const Stopwatch watch;
  std::vector<std::future<double>> cores(available_cores());
  for (auto& core : cores)
    core = std::async(std::launch::async, [] { return HWY_DYNAMIC_DISPATCH(keep_busy)(kSteps); });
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
#endif
