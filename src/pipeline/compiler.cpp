#include "pipeline/compiler.h"

#include "backends/adapter.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "graph/onnx/onnx.h"

namespace tercel {

auto Compiler::with_content(auto use) const {
  file_.require_weights();
  if (!file_.is_graph_only())
    return use(ModelContent{file_.path, file_.bytes, file_.weights, file_.format, file_.interface.input});
  return use(ModelContent{.bytes = as_bytes(write_onnx(*file_.graph))});
}

Compiler::Compiler(ModelFile file, CompileOptions options, std::optional<Cache> cache)
    : file_(std::move(file)), options_(std::move(options)), cache_(file_.is_held() ? std::move(cache) : std::nullopt) {
  if (!cache_) return;
  const std::string settings =
      fmt::format("{} {} {} {}", TERCEL_VERSION, options_.device, options_.allow_half, options_.threads);
  identity_ = with_content([&](const ModelContent& content) {
    return fingerprint({as_text(content.bytes), as_text(content.weights), settings, cpu_identity()});
  });
}

std::string Compiler::program_key(const Setup& setup, const Shape& only) const {
  return fingerprint({identity_, setup.backend->load().version(), std::to_string(setup.streams), to_string(only)});
}

bool Compiler::is_cached(const Setup& setup, const Shape& only) const {
  return cache_ && cache_->contains(program_key(setup, only));
}

std::unique_ptr<Program> Compiler::compile(const Setup& setup, const Shape& only) const {
  const OnExit tidy_up(return_freed_memory);
  const Backend& backend = setup.backend->load();
  CompileOptions options = options_;
  options.streams = setup.streams;
  options.input_shape = only;
  const bool keeps = cache_ && setup.backend->compiles_ahead;
  if (auto saved = keeps ? cache_->load(program_key(setup, only)) : std::nullopt) {
    if (std::unique_ptr<Program> restored = backend.restore(*std::move(saved), options))
      return adapt(std::move(restored), file_.interface);
  }
  std::unique_ptr<Program> program =
      with_content([&](const ModelContent& content) { return backend.compile(content, options); });
  if (const std::string saved = keeps ? program->save() : ""; !saved.empty())
    cache_->store(program_key(setup, only), saved);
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
