#pragma once

#include "predict/call.h"

namespace tercel {

/// The stages of OCR that follow the detector: straightens each detection, turns it upright, and reads it. Without a
/// detector the picture is one line.
void read_text_lines(const Call& call, Result& result);

}  // namespace tercel
