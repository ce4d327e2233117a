#pragma once

#include <memory>

#include "backends/backend.h"
#include "formats/model_file.h"
#include "pipeline/request_pool.h"

namespace tercel {

/// A compiled model, and the requests that threads share to run it.
class Executable {
 public:
  /// From its own file, or from its graph if it was imported.
  Executable(const ModelFile& file, const Backend& backend, const CompileOptions& options);

  const Program& program() const { return *program_; }
  RequestPool::Lease acquire() const { return requests_.acquire(); }

 private:
  std::unique_ptr<Program> program_;
  mutable RequestPool requests_;
};

}  // namespace tercel
