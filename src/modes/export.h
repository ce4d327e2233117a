#pragma once

#include <stop_token>
#include <string>

#include "modes/arguments.h"
#include "modes/console.h"

namespace tercel {

/// The `export` mode: writes a model as ONNX or as an OpenVINO folder. What it writes appears whole or not at all.
void run_export(const Arguments& arguments, Console& console, const std::stop_token& stop);

}  // namespace tercel
