#pragma once

#include "backends/backend.h"

namespace tercel::tensorrt {

enum class Purpose : std::uint8_t {
  run,   ///< On a DLA, an open input gets its usual shape.
  file,  ///< On a DLA, a range is refused, since the file is to take what was asked for.
};

/// Legalises an ONNX model for the loaded library, plans its profile, and builds its plan, which is the `graph`.
NativeModel build_plan(const ModelContent& content, const CompileOptions& options, Purpose purpose);

}  // namespace tercel::tensorrt
