#include "pipeline/settings.h"

#include "base/cores.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/native/native.h"

namespace tercel {
namespace {

CompileOptions compile_options(const LoadOptions& options, const ModelFile& file) {
  if (options.quantize != 32 && options.quantize != 16) {
    fail(ErrorKind::argument, "quantize is {}, and must be 32 or 16", options.quantize);
  }
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(ErrorKind::argument, "threads is {}, and must be from 0 to {}", options.threads, limits::kThreads);
  }
  return {.device = device_for(options, file),
          .allow_half = options.quantize == 16,
          .threads = options.threads > 0 ? options.threads : available_cores(),
          .engine = {.size = file.metadata.imgsz.value_or(Recipe().size)}};
}

/// Each stream holds a whole set of activations, so past a few the other cores help those that there are.
std::vector<int> stream_counts(int threads) {
  constexpr int kUsualMost = 8;
  std::vector<int> counts{std::min(threads, kUsualMost)};
  if (threads > kUsualMost) counts.push_back(std::min(threads, 2 * kUsualMost));
  if (threads > 1) counts.push_back(counts.front() / 2);
  return counts;
}

std::optional<Cache> compile_cache(const LoadOptions& options) {
  if (options.cache_folder.empty() && !user_folder("XDG_CACHE_HOME", ".cache")) return std::nullopt;
  return Cache(cache_folder(options.cache_folder) / "compiled");
}

}  // namespace

std::string device_for(const LoadOptions& options, const ModelFile& file) {
  std::string device = parse_device(options.device);
  // An engine's layers stay on the DLA that they were built for.
  if (file.interface.dla_core && (device.empty() || device == "cuda:0"))
    return fmt::format("dla:{}", *file.interface.dla_core);
  const bool needs_gpu = file.format == kTensorRtFormat || lowercase(options.backend) == "tensorrt";
  if (device.empty() && needs_gpu) device = "cuda:0";
  return device;
}

RunSettings run_settings(const LoadOptions& options, const ModelFile& file, bool may_cache) {
  RunSettings settings{.compile = compile_options(options, file), .speedups = options.speedups};
  settings.compile.keep_layout = file.rounds_activations;

  const std::string_view format = file.runs_as();
  const std::string name = lowercase(options.backend) == "auto" ? "" : options.backend;
  Contest& contest = settings.contest;
  contest.backends = {&choose_backend(name, format, settings.compile)};
  contest.streams = {1};
  if (may_cache && (options.speedups || contest.backends.front()->builds_engines))
    settings.cache = compile_cache(options);
  if (file.rounds_activations) return settings;  // Another runtime, or another share of the threads, sums differently.
  if (options.performance == Performance::throughput) {
    const bool on_cpu = is_one_of(settings.compile.device, " cpu intel:cpu") && !contest.backends.front()->is_offloaded;
    contest.streams =
        on_cpu ? stream_counts(settings.compile.threads) : std::vector{2};  // The device says how many more.
  }
  if (settings.compile.is_on_nvidia()) return settings;
  if (name.empty() && !settings.compile.allow_half) contest.backends = able_backends(format, settings.compile.device);
  // Left to itself OpenVINO might take a GPU, and no other back end can.
  if (contest.backends.size() > 1) settings.compile.device = "cpu";
  return settings;
}

}  // namespace tercel
