#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kOnnxFormat = "ONNX";

bool is_onnx(const fs::path& path, std::string_view head);

ModelFile open_onnx(const fs::path& path);
ModelFile open_onnx(std::span<const std::uint8_t> bytes);

}  // namespace tercel
