#include "backends/choice.h"

#include "backends/tercel/own_backend.h"
#include "base/cores.h"
#include "base/text.h"
#include "gpu/device.h"
#include "spec/ranges.h"

namespace tercel {
namespace {

using Backends = std::vector<const BackendEntry*>;

/// The back end that the options name, or all that `backend=auto` may take for this format.
Backends readers_of(std::string_view format, const LoadOptions& options) {
  if (!options.backend.empty() && lowercase(options.backend) != "auto") {
    const BackendEntry& named = named_backend(options.backend);
    if (!named.reads(format)) fail(ErrorKind::argument, "backend={} does not read {} models", options.backend, format);
    return {&named};
  }
  Backends readers;
  for (const BackendEntry& backend : backend_entries()) {
    if (backend.reads(format) && !backend.only_if_named) readers.push_back(&backend);
  }
  return readers;
}

const BackendEntry& first_with_cuda(std::span<const BackendEntry* const> backends, const DeviceName& device) {
  concerning("device=" + to_string(device), ErrorKind::unavailable, [&] { gpu::Device::at(device.gpu_index()); });
  std::vector<std::string> reasons;
  for (const BackendEntry* backend : backends) {
    try {
      backend->load().require_cuda();
      return *backend;
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
    }
  }
  fail(ErrorKind::unavailable, "device={}: {}", to_string(device), fmt::join(reasons, ". Or: "));
}

/// In order of preference.
Backends able_backends(const LoadOptions& options, const ModelFile& file, const DeviceName& device) {
  Backends able = readers_of(file.runs_as(), options);
  if (lowercase(options.backend) == able.front()->module.file && !able.front()->runs_on(device))
    fail(ErrorKind::argument, "backend={} does not run on device={}", options.backend, to_string(device));
  std::erase_if(able, [&](const BackendEntry* backend) { return !backend->runs_on(device); });
  if (able.empty())
    fail(ErrorKind::unavailable, "no back end runs {} models on device={}", file.runs_as(), to_string(device));
  if (device.is_nvidia()) return {&first_with_cuda(able, device)};
  if (options.quantize == 16) {
    std::ranges::stable_partition(able, [](const BackendEntry* backend) {
      return backend->has_half_precision && (backend->built_in == nullptr || !cpu_has_tiles());
    });
  }
  if (!file.rounds_activations) return able;
  // Only the runtime that its maker uses sums in the same order.
  const auto vendors = std::ranges::find(able, nullptr, &BackendEntry::built_in);
  return {vendors != able.end() ? *vendors : able.front()};
}

/// For throughput, a CPU takes a picture for each core. Another device gets two, and may ask for more.
int concurrency_for(Performance performance, const ModelFile& file, const CompileSettings& settings) {
  // Another share of the threads sums in another order, which changes the answer of a model that rounds.
  if (performance == Performance::latency || file.rounds_activations) return 1;
  return settings.options.device.is_cpu() && !settings.backends.front()->is_offloaded ? settings.options.threads : 2;
}

}  // namespace

DeviceName choose_device(const LoadOptions& options, const ModelFile& file) {
  using enum DeviceName::Kind;
  const DeviceName named = DeviceName::parse(options.device);
  const bool is_usual = named.kind == unspecified || (named.kind == cuda && named.index == 0);
  if (file.interface.dla_core && is_usual) return {dla, *file.interface.dla_core};  // Where its layers were built.
  const auto runs_on_cpu = [](const BackendEntry* backend) { return backend->runs_on({cpu}); };
  const bool needs_gpu = std::ranges::none_of(readers_of(file.runs_as(), options), runs_on_cpu);
  return named.kind == unspecified && needs_gpu ? DeviceName{cuda} : named;
}

CompileSettings choose_backends(const LoadOptions& options, const ModelFile& file, bool may_cache) {
  if (options.quantize != 32 && options.quantize != 16 && (options.quantize != 8 || options.calibrate.empty()))
    fail(ErrorKind::argument, "quantize is {}, and must be 32 or 16, or 8 with calibrate", options.quantize);
  const int threads = in_range("threads", options.threads, ranges::kThreads);
  CompileSettings settings{{.device = choose_device(options, file),
                            .allow_half = options.quantize == 16,
                            .keep_layout = file.rounds_activations,
                            .may_use_tiles = lowercase(options.backend) == "tercel",
                            .threads = threads > 0 ? threads : available_cores(),
                            .engine = {.size = file.metadata.imgsz.value_or(Recipe().size)}}};
  DeviceName& device = settings.options.device;
  settings.backends = able_backends(options, file, device);
  // Left to itself OpenVINO might take a GPU, and the other back ends cannot.
  if (settings.backends.size() > 1 && device.kind == DeviceName::Kind::unspecified && options.quantize != 16)
    device.kind = DeviceName::Kind::cpu;
  settings.options.concurrency = concurrency_for(options.performance, file, settings);

  if (may_cache && (options.speedups || settings.backends.front()->builds_engines))
    settings.cache = Cache::named("compiled", options.cache_folder);
  return settings;
}

}  // namespace tercel
