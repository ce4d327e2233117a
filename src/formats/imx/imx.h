#pragma once

#include "formats/model_file.h"

namespace tercel {

/// The ONNX file that Sony's Model Compression Toolkit writes for the IMX500, with operators of its own.
inline constexpr std::string_view kImxFormat = "IMX";

bool is_imx(const ModelSource& source);

/// Lowers those operators to standard ones. A model that ends in their NMS gives final rows, as an ONNX export does.
ModelFile open_imx(const ModelSource& source, const OpenOptions& options);

}  // namespace tercel
