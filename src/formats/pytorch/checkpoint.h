#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kCheckpointFormat = "PyTorch";

bool is_checkpoint(const fs::path& path, std::string_view head);

/// Imports an Ultralytics checkpoint from its tree of modules. The result does not refer to `bytes`.
ModelFile open_checkpoint(std::span<const std::uint8_t> bytes, const OpenOptions& options);
ModelFile open_checkpoint(const fs::path& path, const OpenOptions& options);

}  // namespace tercel
