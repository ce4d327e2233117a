#pragma once

#include "backends/shared_program.h"
#include "tercel/options.h"

namespace tercel {

/// The device that the options name. If they name none, it is a GPU only for a model that runs nowhere else.
DeviceName choose_device(const LoadOptions& options, const ModelFile& file);

/// Checks the options, and applies the fixed rule that orders the back ends and shares out the threads. The result has
/// no cache unless `may_cache`. Throws an Error of kind `argument` or `unavailable`.
CompileSettings choose_backends(const LoadOptions& options, const ModelFile& file, bool may_cache = false);

}  // namespace tercel
