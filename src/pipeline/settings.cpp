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
          .keep_layout = file.rounds_activations,
          .threads = options.threads > 0 ? options.threads : available_cores(),
          .engine = {.size = file.metadata.imgsz.value_or(Recipe().size)}};
}

/// For throughput, a CPU takes a picture for each core. Another device gets two, and may ask for more.
int stream_count(Performance performance, const ModelFile& file, const CompileSettings& settings) {
  // Another share of the threads sums in another order, which such a model shows.
  if (performance == Performance::latency || file.rounds_activations) return 1;
  const bool on_cpu = is_one_of(settings.options.device, " cpu intel:cpu") && !settings.backends.front()->is_offloaded;
  return on_cpu ? settings.options.threads : 2;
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
  CompileSettings settings{compile_options(options, file)};
  const std::string name = lowercase(options.backend) == "auto" ? "" : options.backend;
  settings.backends = backend_candidates(name, file.runs_as(), settings.options);
  if (file.rounds_activations) settings.backends.resize(1);  // Another runtime would sum in another order.
  // Left to itself OpenVINO might take a GPU, and no other back end can.
  if (settings.backends.size() > 1 && settings.options.device.empty() && !settings.options.allow_half)
    settings.options.device = "cpu";
  settings.options.streams = stream_count(options.performance, file, settings);
  if (may_cache && (options.speedups || settings.backends.front()->builds_engines))
    settings.cache = compile_cache(options);
  return {std::move(settings), options.speedups};
}

}  // namespace tercel
