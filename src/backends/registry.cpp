#include "backends/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/wheels.h"
#include "base/error.h"
#include "base/text.h"
#include "gpu/device.h"

namespace tercel {
namespace {

// On the CPU, ONNX Runtime comes first: it is the reference for ONNX's operators, and it starts several times sooner.
// clang-format off
constexpr auto kBackends = std::to_array<BackendEntry>({
    {.module = {"tensorrt", "nothing more"}, .formats = {"ONNX", "TensorRT"}, .device_kinds = "cuda dla",
     .has_half_precision = true, .builds_engines = true, .is_offloaded = true},
    {.module = {"onnxruntime", "the onnxruntime wheel"}, .formats = {"ONNX"}, .device_kinds = "cpu cuda",
     .survives_fork = true},
    {.module = {"openvino", "the wheel " TERCEL_OPENVINO_RELEASE, false, "openvino/libs/libopenvino.so"},
     .formats = {"ONNX", "OpenVINO IR", "LiteRT", "SavedModel", "GraphDef"},
     .device_kinds = "cpu intel", .has_half_precision = true, .compiles_ahead = true},
    {.module = {"litert", "the ai-edge-litert wheel", true, kLiteRtLibrary, TERCEL_AI_EDGE_LITERT_RELEASE},
     .formats = {"LiteRT", "Edge TPU"}, .device_kinds = "cpu tpu"},
    {.module = {"ncnn", "ncnn's source package", true}, .formats = {"ncnn"}, .device_kinds = "cpu vulkan"},
    {.module = {"libtorch", "the torch wheel", true, kTorchLibraries, TERCEL_TORCH_RELEASE},
     .formats = {"TorchScript"}, .device_kinds = "cpu cuda"},
    {.module = {"executorch", "the executorch wheel", true, kExecuTorchLibraries, TERCEL_EXECUTORCH_RELEASE},
     .formats = {"ExecuTorch"}},
    {.module = {"opencv", "OpenCV's dnn library"}, .formats = {"ONNX"}, .only_if_named = true},
    {.module = {"rknn", "nothing more"}, .formats = {"RKNN"}, .is_offloaded = true},
    {.module = {"triton", "libcurl and gRPC"}, .formats = {kTritonFormat}, .is_offloaded = true},
});
// clang-format on

const BackendEntry& first_with_cuda(std::span<const BackendEntry* const> backends, const CompileOptions& options) {
  concerning("device=" + options.device, ErrorKind::unavailable, [&] { gpu::Device::at(options.gpu_index()); });
  std::vector<std::string> reasons;
  for (const BackendEntry* backend : backends) {
    try {
      backend->load().require_cuda();
      return *backend;
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
    }
  }
  fail(ErrorKind::unavailable, "device={}: {}", options.device, fmt::join(reasons, ". Or: "));
}

}  // namespace

bool BackendEntry::runs_on(std::string_view device) const {
  return is_one_of(device.empty() ? "cpu" : device.substr(0, device.find(':')), device_kinds);
}

bool BackendEntry::reads(std::string_view format) const { return std::ranges::count(formats, format) > 0; }

std::span<const BackendEntry> backend_entries() { return kBackends; }

const BackendEntry& named_backend(std::string_view name) {
  std::vector<std::string> names;
  for (const BackendEntry& backend : kBackends) {
    if (backend.module.file == lowercase(name)) return backend;
    names.emplace_back(backend.module.file);
  }
  fail(ErrorKind::argument, "'{}' is not a back end ({}).{}", name, fmt::join(names, ", "), did_you_mean(name, names));
}

std::string parse_device(std::string_view text) {
  const std::vector<std::string> known{"cpu",    "intel:cpu", "intel:gpu", "intel:npu", "intel:auto",
                                       "cuda:0", "dla:0",     "tpu:0",     "vulkan:0"};
  constexpr std::string_view kNumbered = "cuda dla tpu vulkan";
  std::string device = lowercase(trim(text));
  if (parse_number<std::uint8_t>(device)) device.insert(0, gpu::kDevicePrefix);
  if (device.find(',') != std::string::npos)
    fail(ErrorKind::argument, "device={} names several, and a model runs on one. Load it once for each", text);
  if (device == "auto" || device == "intel") return "intel:auto";
  if (is_one_of(device, kNumbered)) return device + ":0";
  const std::vector<std::string_view> parts = split(device, ':');
  if (parts.size() == 2 && is_one_of(parts[0], kNumbered) && parse_number<std::uint8_t>(parts[1])) return device;
  // OpenVINO numbers the devices of one kind: intel:gpu.1.
  if (device.empty() || std::ranges::count(known, device.substr(0, device.find('.'))) > 0) return device;
  fail(ErrorKind::unavailable, "Tercel has no back end for device '{}'. It runs on {}.{}", text, fmt::join(known, ", "),
       did_you_mean(device, known));
}

std::vector<const BackendEntry*> backend_candidates(std::string_view name, std::string_view format,
                                                    const CompileOptions& options) {
  std::vector<const BackendEntry*> able;
  if (!name.empty()) {
    const BackendEntry& backend = named_backend(name);
    if (!backend.reads(format)) fail(ErrorKind::argument, "backend={} does not read {} models", name, format);
    if (!backend.runs_on(options.device)) {
      fail(ErrorKind::argument, "backend={} does not run on device={}", name, options.device);
    }
    able = {&backend};
  } else {
    for (const BackendEntry& backend : kBackends) {
      if (backend.reads(format) && backend.runs_on(options.device) && !backend.only_if_named) able.push_back(&backend);
    }
  }
  if (able.empty()) fail(ErrorKind::unavailable, "no back end runs {} models on device={}", format, options.device);
  if (options.is_on_nvidia()) return {&first_with_cuda(able, options)};
  if (options.allow_half) std::ranges::stable_partition(able, &BackendEntry::has_half_precision);
  return able;
}

}  // namespace tercel
