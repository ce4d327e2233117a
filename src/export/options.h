#pragma once

#include <filesystem>
#include "backends/device_name.h"
#include "backends/engine_options.h"
#include "backends/tensorrt/release.h"
#include "passes/passes.h"

namespace tercel {

inline constexpr int kUsualOpset = 18;  ///< For an imported model. An ONNX file keeps its own.

enum class ExportFormat : std::uint8_t { onnx, openvino, engine, triton };

struct ExportOptions {
  ExportFormat format = ExportFormat::onnx;
  std::filesystem::path output;
  std::optional<Size> imgsz;
  std::optional<int> batch;
  bool dynamic = false;
  std::optional<int> opset;
  int quantize = 32;
  std::filesystem::path calibrate;  ///< For 8 bits.
  RowSelection rows;
  std::optional<tensorrt::Release> tensorrt;  ///< That an ONNX file is for.
  DeviceName device;                          ///< That an engine is for.
  EngineOptions engine;

  bool writes_onnx() const { return format == ExportFormat::onnx || format == ExportFormat::triton; }
};

}  // namespace tercel
