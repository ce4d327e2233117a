#include "backends/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

// ONNX Runtime comes first: it is the reference for ONNX's operators, and it starts several times sooner.
constexpr auto kBackends = std::to_array<BackendEntry>({
    {{"onnxruntime", "the onnxruntime wheel"}, {"ONNX"}, "", false, false},
    {{"openvino", "the openvino wheel"}, {"ONNX", "OpenVINO IR"}, "intel:", true, true},
});

bool reads(const BackendEntry& backend, std::string_view format) {
  return std::ranges::count(backend.formats, format) > 0;
}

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

NativeModel Backend::convert(const ModelContent& /*model*/, bool /*half_weights*/) const {
  fail(ErrorKind::argument, "{} has no format of its own", version());
}

std::string to_string(const Placement& placement) {
  if (placement.precision == ElementType::undefined) return placement.device;
  return fmt::format("{}, {}{}", placement.device, placement.precision == ElementType::bfloat16 ? "bf" : "fp",
                     8 * element_size(placement.precision));
}

std::span<const BackendEntry> backend_entries() { return kBackends; }

std::string parse_device(std::string_view text) {
  const std::vector<std::string> known{"cpu", "intel:cpu", "intel:gpu", "intel:npu", "intel:auto"};
  std::string device = lowercase(trim(text));
  if (device == "auto" || device == "intel") return "intel:auto";
  // OpenVINO numbers the devices of one kind: intel:gpu.1.
  if (device.empty() || std::ranges::count(known, device.substr(0, device.find('.'))) > 0) return device;
  fail(ErrorKind::unavailable, "Tercel has no back end for device '{}'. It runs on {}.{}", text, fmt::join(known, ", "),
       did_you_mean(device, known));
}

std::vector<const BackendEntry*> able_backends(std::string_view format, std::string_view device) {
  std::vector<const BackendEntry*> able;
  for (const BackendEntry& backend : kBackends) {
    if (reads(backend, format) && runs_on(backend, device)) able.push_back(&backend);
  }
  return able;
}

const BackendEntry& choose_backend(std::string_view name, std::string_view format, const CompileOptions& options) {
  if (!name.empty()) {
    const BackendEntry& backend = named_backend(name);
    if (!reads(backend, format)) fail(ErrorKind::argument, "backend={} does not read {} models", name, format);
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
