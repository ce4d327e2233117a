#include "modes/layer_table.h"

#include <atomic>

#include "base/stopwatch.h"
#include "base/text.h"
#include "cpu/kernels/kernels.h"
#include "cpu/team.h"

namespace tercel {
namespace {

double gigaflops(double operations, double milliseconds) {
  return milliseconds > 0 ? operations / milliseconds / 1e6 : 0;
}

/// The best of several tries, since other work can only slow one down.
double measure_peak(int threads) {
  constexpr int kTries = 20;
  constexpr cpu::Extent kRounds = 1'000'000;
  cpu::Team team(threads);
  double best = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    std::atomic<double> operations = 0;
    const Stopwatch watch;
    team.for_each(team.size(),
                  [&](cpu::Extent /*index*/, int /*member*/) { operations += cpu::best_kernels().keep_busy(kRounds); });
    best = std::max(best, gigaflops(operations, watch.elapsed()));
  }
  return best;
}

}  // namespace

nlohmann::ordered_json report_layers(std::span<const LayerCost> layers, int threads, Console& console) {
  const double peak = measure_peak(threads);
  nlohmann::ordered_json report{
      {"threads", threads}, {"peak_gflops", peak}, {"layers", nlohmann::ordered_json::array()}};
  const auto print = [&](const LayerCost& layer) {
    const double speed = gigaflops(layer.operations, layer.milliseconds);
    const std::string rates = speed > 0 ? fmt::format("{:>9.0f}{:>8.0f}%", speed, 100 * speed / peak) : "";
    console.line(
        fmt::format("{:>8.3f}{:<18}  {:<36}{}", layer.milliseconds, rates, layer.kernel, printable(layer.node)));
    return speed / peak;
  };

  console.line(fmt::format("{:>8}{:>9}{:>9}  {:<36}{}", "ms", "GFLOP/s", "Of peak", "Kernel", "Node"));
  LayerCost total{.kernel = "all"};
  for (const LayerCost& layer : layers) {
    report["layers"].push_back({{"node", layer.node},
                                {"kernel", layer.kernel},
                                {"ms", layer.milliseconds},
                                {"flops", layer.operations},
                                {"share_of_peak", print(layer)}});
    total.milliseconds += layer.milliseconds;
    total.operations += layer.operations;
  }
  report["share_of_peak"] = print(total);
  console.line(
      fmt::format("The peak is {:.0f} GFLOP/s on {}. Winograd counts as the direct method's work, and so can pass it.",
                  peak, plural(threads, "thread")));
  return report;
}

}  // namespace tercel
