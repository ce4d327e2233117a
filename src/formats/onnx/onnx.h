#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kOnnxFormat = "ONNX";

bool is_onnx(const fs::path& path, std::string_view head);

ModelFile open_onnx(const fs::path& path);

/// Also checks that the file is whole. The graph is skipped, so the weights are not touched.
Metadata read_onnx_metadata(std::span<const std::uint8_t> bytes);

}  // namespace tercel
