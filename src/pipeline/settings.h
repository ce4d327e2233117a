#pragma once

#include "pipeline/runner.h"
#include "tercel/options.h"

namespace tercel {

/// Checks the options, and lists the setups that they leave open for a model in this format. Throws an Error of kind
/// `argument` or `unavailable`.
RunSettings run_settings(const LoadOptions& options, std::string_view format, bool may_cache);

}  // namespace tercel
