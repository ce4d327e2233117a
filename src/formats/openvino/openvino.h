#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kOpenVinoFormat = "OpenVINO IR";

/// By name. Hidden files, such as the "._model.xml" that macOS adds to archives, do not count.
std::optional<fs::path> first_xml(const fs::path& folder);

/// An IR's .xml file, or a folder with one.
bool is_openvino(const ModelSource& source);

/// The metadata is the `metadata.yaml` beside the .xml, if there is one.
ModelFile open_openvino(const ModelSource& source, const OpenOptions& options);

ModelFile hold_openvino(const ModelFile& file);

std::vector<std::string> openvino_companions(const fs::path& file);

}  // namespace tercel
