#pragma once

#include "pipeline/runner.h"
#include "tercel/options.h"

namespace tercel {

/// Left out, it is a GPU only for an engine or for TensorRT, which run nowhere else.
std::string device_for(const LoadOptions& options, const ModelFile& file);

/// Checks the options, and applies the rule that picks a back end and shares out the threads. Throws an Error of kind
/// `argument` or `unavailable`.
RunSettings run_settings(const LoadOptions& options, const ModelFile& file, bool may_cache);

}  // namespace tercel
