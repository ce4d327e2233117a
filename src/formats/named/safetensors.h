#pragma once

#include <string_view>

#include "base/file.h"
#include "formats/named/weights.h"

namespace tercel {

/// A safetensors file is a JSON header, and then the tensors' bytes. Failures are Errors of kind `model`.
NamedTensors read_safetensors(const fs::path& file);

/// By a file's first bytes.
bool is_safetensors(std::string_view head);

}  // namespace tercel
