#pragma once

#include "formats/config.h"
#include "formats/model_file.h"

// A model as the Transformers library saves it: config.json, preprocessor_config.json and model.safetensors. It is
// given as their folder, or as the config or the weights.

namespace tercel {

inline constexpr std::string_view kTransformersFormat = "Transformers";
inline constexpr std::string_view kTransformersConfig = "config.json";
inline constexpr std::string_view kTransformersWeights = "model.safetensors";
inline constexpr std::string_view kProcessorConfig = "preprocessor_config.json";

bool is_transformers(const ModelSource& source);

struct HubFiles {
  fs::path folder;
  fs::path weights;
};
HubFiles locate_hub_files(const ModelSource& source);

ModelFile open_transformers(const ModelSource& source, const OpenOptions& options);

/// Throws for a config.json of an architecture that Tercel does not import, so that its weights are not fetched in
/// vain.
std::vector<std::string> transformers_companions(const fs::path& file);

/// Whether this config.json is of one that it does import.
bool is_importable_config(const fs::path& file);

/// From `id2label`, with LABEL_N for the others.
std::vector<std::string> names_of(const Config& config, int classes);

/// Whether an ONNX file has the outputs of one of its detectors.
bool is_transformers_export(const GraphModel& model);
/// Where such a file has its two configs, from its own folder.
std::set<std::string> configs_of_export(const fs::path& file);

}  // namespace tercel
