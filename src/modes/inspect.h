#pragma once

#include <string>
#include <string_view>

#include "keys/arguments.h"
#include "pipeline/locate.h"
#include "publish/console.h"

namespace tercel {

inline constexpr std::string_view kInspectUsage = R"(Usage: tercel inspect model=FILE [imgsz=640] [json=True]

Describes a model: its format, task, class names, inputs and outputs, what the inputs' sizes must satisfy, its
parameters and FLOPs, and which back ends can run it.

  model=              An ONNX file, or an OpenVINO folder or .xml file
  imgsz=              The size to count a dynamic model's FLOPs at; by default the export's, else 640
  json=False          Print one JSON object
)";

/// The `inspect` mode. Returns what to print.
std::string run_inspect(const Arguments& arguments, Console& console, const std::stop_token& stop,
                        const Locator& locate = locate_model);

}  // namespace tercel
