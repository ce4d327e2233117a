#include "pipeline/executable.h"

#include "base/text.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

std::unique_ptr<Program> compile(const ModelFile& file, const Backend& backend, const CompileOptions& options) {
  if (!file.is_imported()) return backend.compile({file.path, file.bytes}, options);
  return backend.compile({.bytes = as_bytes(write_onnx(*file.graph))}, options);
}

}  // namespace

Executable::Executable(const ModelFile& file, const Backend& backend, const CompileOptions& options)
    : program_(compile(file, backend, options)), requests_(*program_) {}

}  // namespace tercel
