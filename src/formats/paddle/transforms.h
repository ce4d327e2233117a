#pragma once

#include "formats/config.h"
#include "spec/model_info.h"

namespace tercel::paddle {

inline constexpr Levels kImageNetLevels{{123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}};
/// From -1 to 1.
inline constexpr Levels kSignedLevels{{127.5F, 127.5F, 127.5F}, {127.5F, 127.5F, 127.5F}};

/// Reads the task, the recipe and the labels of a YAML from PaddleX, PaddleOCR, PaddleDetection or PaddleSeg. Throws an
/// Error that names a step which Tercel does not follow.
void read_transforms(const Config& config, Metadata& metadata);

void set_text_detector(Fit fit, int side, Metadata& metadata);
void set_text_line(Size size, Metadata& metadata);

}  // namespace tercel::paddle
