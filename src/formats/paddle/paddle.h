#pragma once

#include "formats/model_file.h"

namespace tercel {

inline constexpr std::string_view kPaddleFormat = "Paddle";

/// An inference model's folder, its program in either form, or its weights.
bool is_paddle(const ModelSource& source);

/// Without its weights it gives a graph for shapes alone.
ModelFile open_paddle(const ModelSource& given, const OpenOptions& options);

std::vector<std::string> paddle_companions(const fs::path& file);

}  // namespace tercel
