#pragma once

#include "pipeline/locate.h"
#include "tercel/auto_backend.h"

namespace tercel {

struct AutoBackendLoader {
  /// As `AutoBackend::load`, for a model that may be open already.
  static AutoBackend load(const fs::path& location, const LoadOptions& options, const Locator& locate);
};

}  // namespace tercel
