#pragma once

#include "backends/backend.h"

namespace tercel::tensorrt {

/// Legalises an ONNX model for the loaded library, plans its profile, and builds its plan, which is the `graph`.
NativeModel build_plan(const ModelContent& content, const CompileOptions& options);

}  // namespace tercel::tensorrt
