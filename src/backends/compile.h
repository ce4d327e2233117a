#pragma once

#include <memory>
#include <optional>

#include "backends/registry.h"
#include "base/cache.h"
#include "formats/model_file.h"

namespace tercel {

/// Compiles a model, or restores it from the cache if its back end is slow to compile. A file that is not `is_held`
/// must still be open, and is never cached.
std::unique_ptr<Program> compile(const ModelFile& file, const BackendEntry& backend, const CompileOptions& options,
                                 const std::optional<Cache>& cache);

}  // namespace tercel
