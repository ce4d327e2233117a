#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kOnnxFormat = "ONNX";

bool is_onnx(const ModelSource& source);

ModelFile open_onnx(const ModelSource& source, const OpenOptions& options);

ModelFile hold_onnx(const ModelFile& file);

/// Its external data, and the recipe of a Paddle model.
std::vector<std::string> onnx_companions(const fs::path& file);

}  // namespace tercel
