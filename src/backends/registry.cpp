#include "backends/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

// ONNX Runtime comes first: it is the reference for ONNX's operators, and it starts several times sooner.
// clang-format off
constexpr auto kBackends = std::to_array<BackendEntry>({
    {.module = {"onnxruntime", "the onnxruntime wheel"}, .formats = {"ONNX"}},
    {.module = {"openvino", "the openvino wheel"}, .formats = {"ONNX", "OpenVINO IR", "LiteRT", "SavedModel", "GraphDef"},
     .device_prefix = "intel:", .has_half_precision = true, .compiles_ahead = true},
    {.module = {"litert", "the ai-edge-litert wheel", true}, .formats = {"LiteRT", "Edge TPU"}, .device_prefix = "tpu:"},
    {.module = {"ncnn", "ncnn's source package", true}, .formats = {"ncnn"}, .device_prefix = "vulkan:"},
    {.module = {"libtorch", "the torch wheel", true}, .formats = {"TorchScript"}},
    {.module = {"executorch", "the executorch wheel", true}, .formats = {"ExecuTorch"}},
    {.module = {"opencv", "OpenCV's dnn library"}, .formats = {"ONNX"}, .only_if_named = true},
    {.module = {"rknn", "nothing more"}, .formats = {"RKNN"}, .is_offloaded = true},
    {.module = {"triton", "libcurl and gRPC"}, .formats = {kTritonFormat}, .is_offloaded = true},
});
// clang-format on

bool runs_on(const BackendEntry& backend, std::string_view device) {
  return device.empty() || device == "cpu" ||
         (!backend.device_prefix.empty() && device.starts_with(backend.device_prefix));
}

const BackendEntry& named_backend(std::string_view name) {
  std::vector<std::string> names;
  for (const BackendEntry& backend : kBackends) {
    if (backend.module.file == lowercase(name)) return backend;
    names.emplace_back(backend.module.file);
  }
  fail(ErrorKind::argument, "'{}' is not a back end ({}).{}", name, fmt::join(names, ", "), did_you_mean(name, names));
}

}  // namespace

bool BackendEntry::reads(std::string_view format) const { return std::ranges::count(formats, format) > 0; }

std::span<const BackendEntry> backend_entries() { return kBackends; }

std::string parse_device(std::string_view text) {
  const std::vector<std::string> known{"cpu", "intel:cpu", "intel:gpu", "intel:npu", "intel:auto", "tpu:0", "vulkan:0"};
  std::string device = lowercase(trim(text));
  if (device == "auto" || device == "intel") return "intel:auto";
  if (is_one_of(device, "tpu vulkan")) return device + ":0";
  const std::vector<std::string_view> parts = split(device, ':');
  if (parts.size() == 2 && is_one_of(parts[0], "tpu vulkan") && parse_number<std::uint8_t>(parts[1])) return device;
  // OpenVINO numbers the devices of one kind: intel:gpu.1.
  if (device.empty() || std::ranges::count(known, device.substr(0, device.find('.'))) > 0) return device;
  fail(ErrorKind::unavailable, "Tercel has no back end for device '{}'. It runs on {}.{}", text, fmt::join(known, ", "),
       did_you_mean(device, known));
}

std::vector<const BackendEntry*> able_backends(std::string_view format, std::string_view device) {
  std::vector<const BackendEntry*> able;
  for (const BackendEntry& backend : kBackends) {
    if (backend.reads(format) && runs_on(backend, device) && !backend.only_if_named) able.push_back(&backend);
  }
  return able;
}

const BackendEntry& choose_backend(std::string_view name, std::string_view format, const CompileOptions& options) {
  if (!name.empty()) {
    const BackendEntry& backend = named_backend(name);
    if (!backend.reads(format)) fail(ErrorKind::argument, "backend={} does not read {} models", name, format);
    if (!runs_on(backend, options.device)) {
      fail(ErrorKind::argument, "backend={} does not run on device={}", name, options.device);
    }
    return backend;
  }

  const std::vector<const BackendEntry*> able = able_backends(format, options.device);
  if (able.empty()) fail(ErrorKind::unavailable, "no back end runs {} models on device={}", format, options.device);
  const auto with_half = std::ranges::find_if(able, &BackendEntry::has_half_precision);
  return options.allow_half && with_half != able.end() ? **with_half : *able.front();
}

}  // namespace tercel
