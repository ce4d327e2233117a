#pragma once

#include "pipeline/runner.h"
#include "tercel/options.h"

namespace tercel {

/// Checks the options, and lists the setups that they leave open for this model. Throws an Error of kind
/// `argument` or `unavailable`.
RunSettings run_settings(const LoadOptions& options, const ModelFile& file, bool may_cache);

}  // namespace tercel
