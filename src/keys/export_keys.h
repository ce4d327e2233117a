#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "backends/engine_options.h"
#include "backends/tensorrt/legalise/legalise.h"
#include "keys/arguments.h"
#include "passes/passes.h"
#include "tercel/options.h"

namespace tercel {

enum class ExportFormat : std::uint8_t { onnx, openvino, engine, triton };

/// What the keys of `export` come to.
struct ExportSettings {
  std::string model;
  std::optional<ExportFormat> format;  ///< Always set once the keys are read.
  std::filesystem::path output;
  LoadOptions load;
  std::optional<Size> imgsz;
  std::optional<int> batch;
  bool dynamic = false;
  std::optional<int> opset;
  int quantize = 32;
  RowSelection rows;
  std::optional<tensorrt::Release> tensorrt;  ///< That an ONNX file is for.
  std::string device;                         ///< That an engine is for, as `parse_device` gives it.
  EngineOptions engine;

  bool writes_onnx() const { return format == ExportFormat::onnx || format == ExportFormat::triton; }
};

/// Throws an Error of kind `argument` that names the key. Warns of every key that has no effect.
ExportSettings read_export_settings(const Arguments& arguments);

/// The keys that `export` honours, with their defaults, a line for each.
std::string describe_export_keys();

}  // namespace tercel
