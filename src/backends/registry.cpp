#include "backends/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/tercel/own_backend.h"
#include "backends/wheels.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

using enum DeviceName::Kind;

// On the CPU our own comes first. ONNX Runtime follows: it is the reference for ONNX's operators, and it starts several
// times sooner than OpenVINO.
// clang-format off
constexpr Table<BackendEntry> kBackends{
    {.module = {"tensorrt", "nothing more"}, .formats = {"ONNX", "TensorRT"}, .devices = {cuda, dla},
     .has_half_precision = true, .builds_engines = true, .is_offloaded = true},
    {.module = {"tercel"}, .formats = {"ONNX"}, .devices = {cpu}, .has_half_precision = true, .survives_fork = true,
     .built_in = own_backend},
    {.module = {"onnxruntime", "the onnxruntime wheel"}, .formats = {"ONNX"}, .devices = {cpu, cuda},
     .survives_fork = true},
    {.module = {"openvino", "the openvino wheel", false, {"openvino/libs/libopenvino.so"}, TERCEL_OPENVINO_RELEASE},
     .formats = {"ONNX", "OpenVINO IR", "LiteRT", "SavedModel", "GraphDef"},
     .devices = {cpu, intel}, .has_half_precision = true, .compiles_ahead = true},
    {.module = {"litert", "the ai-edge-litert wheel", true, kLiteRtLibrary, TERCEL_AI_EDGE_LITERT_RELEASE},
     .formats = {"LiteRT", "Edge TPU"}, .devices = {cpu, tpu}},
    {.module = {"ncnn", "ncnn's source package", true}, .formats = {"ncnn"}, .devices = {cpu, vulkan}},
    {.module = {"libtorch", "the torch wheel", true, kTorchLibraries, TERCEL_TORCH_RELEASE},
     .formats = {"TorchScript"}, .devices = {cpu, cuda}},
    {.module = {"executorch", "the executorch wheel", true, kExecuTorchLibraries, TERCEL_EXECUTORCH_RELEASE},
     .formats = {"ExecuTorch"}, .devices = {cpu}},
    {.module = {"opencv", "OpenCV's dnn library"}, .formats = {"ONNX"}, .devices = {cpu}, .only_if_named = true},
    {.module = {"rknn", "nothing more"}, .formats = {"RKNN"}, .devices = {cpu}, .is_offloaded = true},
    {.module = {"triton", "libcurl and gRPC"}, .formats = {kTritonFormat}, .devices = {cpu}, .is_offloaded = true},
};
// clang-format on

}  // namespace

bool BackendEntry::runs_on(const DeviceName& device) const {
  return std::ranges::count(devices, device.kind == unspecified ? cpu : device.kind) > 0;
}

std::span<const BackendEntry> backend_entries() { return kBackends; }

const BackendEntry& named_backend(std::string_view name) {
  std::vector<std::string> names;
  for (const BackendEntry& backend : kBackends) {
    if (backend.module.file == lowercase(name)) return backend;
    names.emplace_back(backend.module.file);
  }
  fail(ErrorKind::argument, "'{}' is not a back end ({}).{}", name, fmt::join(names, ", "), did_you_mean(name, names));
}

}  // namespace tercel
