#include "backends/compile.h"

#include <unistd.h>

#include <map>
#include <mutex>

#include "backends/adapter.h"
#include "base/address_space.h"
#include "base/cores.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "gpu/device.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

bool is_too_large_for_bytes(const ModelFile& file) { return file.is_graph_only() && !fits_one_file(*file.graph); }

/// Calls `use` with the model as a runtime reads it.
auto with_content(const ModelFile& file, auto use) {
  file.require_weights();
  if (!file.is_graph_only())
    return use(ModelContent{file.path, file.bytes, file.weights, file.format, file.interface.input});
  if (!is_too_large_for_bytes(file)) return use(ModelContent{.bytes = as_bytes(write_onnx(*file.graph))});
  const TemporaryFolder folder;  // What a runtime has mapped outlasts it.
  write_onnx_file(*file.graph, folder.path() / "model.onnx");
  return use(ModelContent{.path = folder.path() / "model.onnx"});
}

/// An entry is found by the model's bytes, so those must be in memory.
bool is_worth_caching(const ModelFile& file, const BackendEntry& backend) {
  const bool is_slow = backend.compiles_ahead || (backend.builds_engines && file.graph);
  return is_slow && file.is_held() && !is_too_large_for_bytes(file);
}

/// What a compiled program is made for. GPUs of one kind share an engine, however many threads there are.
std::string target_of(const BackendEntry& backend, const CompileOptions& options) {
  if (!backend.builds_engines)
    return fmt::format("{} {} {} {}", to_string(options.device), options.threads, options.concurrency, cpu_identity());
  const EngineOptions& engine = options.engine;
  const std::string shapes =
      engine.reach ? to_string(*engine.reach) : to_string(Shape{engine.batch, engine.size.height, engine.size.width});
  return fmt::format("{} {} {}", options.device.is_dla() ? to_string(options.device) : "",
                     gpu::Device::at(options.device.gpu_index()).name(), shapes);
}

std::unique_ptr<Program> restore_or_compile(const ModelContent& content, const BackendEntry& entry,
                                            const CompileOptions& options, const Cache& cache) {
  const Backend& backend = entry.load();
  const std::string key = fingerprint({as_text(content.bytes), as_text(content.weights), TERCEL_VERSION,
                                       backend.version(), options.allow_half ? "16" : "32", target_of(entry, options)});
  if (std::optional<std::string> saved = cache.load(key)) {
    if (std::unique_ptr<Program> restored = backend.restore(*std::move(saved), options)) return restored;
  }
  std::unique_ptr<Program> program = backend.compile(content, options);
  if (const std::string saved = program->save(); !saved.empty()) cache.store(key, saved);
  return program;
}

/// A runtime with threads of its own would wait for them for ever in a process that was forked after it had started.
void refuse_if_forked(const BackendEntry& backend, const CompileOptions& options) {
  if (backend.survives_fork && !options.device.is_nvidia()) return;
  static std::mutex mutex;
  static std::map<const BackendEntry*, pid_t> started_in;
  const std::scoped_lock lock(mutex);
  if (started_in.try_emplace(&backend, getpid()).first->second == getpid()) return;
  fail(ErrorKind::unavailable,
       "this process was forked from one that had started {}, whose threads do not survive a fork. Spawn workers, or "
       "fork before the model is compiled",
       backend.module.file);
}

}  // namespace

std::unique_ptr<Program> compile(const ModelFile& file, const BackendEntry& backend, const CompileOptions& options,
                                 const std::optional<Cache>& cache) {
  refuse_if_forked(backend, options);
  const OnExit tidy_up(return_freed_memory);
  if (backend.built_in != nullptr) {
    file.require_weights();
    return adapt(backend.load().compile({.graph = file.graph.get()}, options), file.interface);
  }
  std::unique_ptr<Program> program = with_content(file, [&](const ModelContent& content) {
    // A runtime starts up to two threads for each core, and holds a few copies of the weights as it compiles.
    backend.load();
    require_room(32 * kMebibyte + 3 * (content.bytes.size() + content.weights.size()), 2 * options.threads);
    return cache && is_worth_caching(file, backend) ? restore_or_compile(content, backend, options, *cache)
                                                    : backend.load().compile(content, options);
  });
  return adapt(std::move(program), file.interface);
}

}  // namespace tercel
