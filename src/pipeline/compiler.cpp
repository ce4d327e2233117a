#include "pipeline/compiler.h"

#include "backends/adapter.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "gpu/device.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

bool is_too_large_for_bytes(const ModelFile& file) { return file.is_graph_only() && !fits_one_file(*file.graph); }

/// An entry is found by the model's bytes.
bool can_be_cached(const ModelFile& file) { return file.is_held() && !is_too_large_for_bytes(file); }

}  // namespace

auto Compiler::with_content(auto use) const {
  file_.require_weights();
  if (!file_.is_graph_only())
    return use(ModelContent{file_.path, file_.bytes, file_.weights, file_.format, file_.interface.input});
  if (!is_too_large_for_bytes(file_)) return use(ModelContent{.bytes = as_bytes(write_onnx(*file_.graph))});
  const TemporaryFolder folder;  // What a runtime has mapped outlasts it.
  write_onnx_file(*file_.graph, folder.path() / "model.onnx");
  return use(ModelContent{.path = folder.path() / "model.onnx"});
}

Compiler::Compiler(ModelFile file, CompileOptions options, std::optional<Cache> cache)
    : file_(std::move(file)),
      options_(std::move(options)),
      cache_(can_be_cached(file_) ? std::move(cache) : std::nullopt) {
  if (!cache_) return;
  // GPUs of one kind share an engine, however many threads there are.
  const bool is_on_gpu = options_.device.starts_with(gpu::kDevicePrefix);
  const std::string place = is_on_gpu ? "" : fmt::format("{} {} {}", options_.device, options_.threads, cpu_identity());
  const std::string settings = fmt::format("{} {} {}", TERCEL_VERSION, options_.allow_half, place);
  identity_ = with_content([&](const ModelContent& content) {
    return fingerprint({as_text(content.bytes), as_text(content.weights), settings});
  });
}

CompileOptions Compiler::options_for(const Setup& setup, const Shape& only) const {
  CompileOptions options = options_;
  options.streams = setup.streams;
  options.input_shape = only;
  return options;
}

std::string Compiler::program_key(const BackendEntry& backend, const CompileOptions& options) const {
  const std::string version = backend.load().version();
  if (!backend.builds_engines)
    return fingerprint({identity_, version, std::to_string(options.streams), to_string(options.input_shape)});
  const EngineOptions& engine = options.engine;
  const std::string shapes =
      engine.reach ? to_string(*engine.reach) : to_string(Shape{engine.batch, engine.size.height, engine.size.width});
  return fingerprint({identity_, version, gpu::Device::at(options.gpu_index()).name(), shapes});
}

bool Compiler::is_cached(const Setup& setup, const Shape& only) const {
  return cache_ && cache_->contains(program_key(*setup.backend, options_for(setup, only)));
}

std::unique_ptr<Program> Compiler::compile(const Setup& setup, const Shape& only) const {
  return compile(*setup.backend, options_for(setup, only));
}

std::unique_ptr<Program> Compiler::compile(const Setup& setup, const ShapeRange& reach) const {
  CompileOptions options = options_for(setup, {});
  options.engine.reach = reach;
  return compile(*setup.backend, options);
}

std::unique_ptr<Program> Compiler::compile(const BackendEntry& entry, const CompileOptions& options) const {
  const OnExit tidy_up(return_freed_memory);
  const Backend& backend = entry.load();
  const bool keeps = cache_ && (entry.compiles_ahead || (entry.builds_engines && file_.graph));
  if (auto saved = keeps ? cache_->load(program_key(entry, options)) : std::nullopt) {
    if (std::unique_ptr<Program> restored = backend.restore(*std::move(saved), options))
      return adapt(std::move(restored), file_.interface);
  }
  std::unique_ptr<Program> program =
      with_content([&](const ModelContent& content) { return backend.compile(content, options); });
  if (const std::string saved = keeps ? program->save() : ""; !saved.empty())
    cache_->store(program_key(entry, options), saved);
  return adapt(std::move(program), file_.interface);
}

// The record is the back end's name, the streams and the runtime's version, a line each.
std::optional<Setup> Compiler::recall(std::string_view contest) const {
  const std::string record = cache_ ? cache_->load(fingerprint({identity_, contest})).value_or("") : "";
  const std::vector<std::string_view> lines = split(record, '\n');
  for (const BackendEntry& backend : backend_entries()) {
    if (lines.size() != 3 || lines[0] != backend.module.file) continue;
    const int streams = parse_number<int>(lines[1]).value_or(0);
    try {
      if (streams >= 1 && streams <= options_.threads && lines[2] == backend.load().version())
        return Setup{&backend, streams};
    } catch (const Error&) {
      return std::nullopt;  // It has been removed since.
    }
  }
  return std::nullopt;
}

void Compiler::remember(std::string_view contest, const Setup& setup) const {
  if (!cache_) return;
  cache_->store(fingerprint({identity_, contest}),
                fmt::format("{}\n{}\n{}", setup.backend->module.file, setup.streams, setup.backend->load().version()));
}

}  // namespace tercel
