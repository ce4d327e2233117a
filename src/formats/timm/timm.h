#pragma once

#include "formats/model_file.h"

namespace tercel {

// A model as the timm library saves it for the Hub: config.json and model.safetensors. It is given as their folder, or
// as either file.

inline constexpr std::string_view kTimmFormat = "timm";

bool is_timm(const ModelSource& source);
/// Whether this config.json is timm's, of any architecture.
bool is_timm_config(const fs::path& file);

ModelFile open_timm(const ModelSource& source, const OpenOptions& options);

/// Throws for a config.json of an architecture that Tercel does not import, so that its weights are not fetched in
/// vain.
std::vector<std::string> timm_companions(const fs::path& file);

}  // namespace tercel
