#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kOpenVinoFormat = "OpenVINO IR";

/// An IR's .xml file, or a folder with one.
bool is_openvino(const fs::path& path, std::string_view head);

/// The metadata is the `metadata.yaml` beside the .xml, if there is one.
ModelFile open_openvino(const fs::path& path);

}  // namespace tercel
