#include "backends/device_name.h"

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

using Kind = DeviceName::Kind;

/// In the order of Kind.
constexpr auto kKindNames = std::to_array<std::string_view>({"", "cpu", "intel", "cuda", "dla", "tpu", "vulkan"});

}  // namespace

DeviceName DeviceName::parse(std::string_view text) {
  const std::string name = lowercase(trim(text));
  if (name.empty()) return {};
  if (name == "cpu") return {Kind::cpu};
  if (name == "auto" || name == "intel") return {Kind::intel, 0, "auto"};
  if (const auto gpu = parse_number<std::uint8_t>(name)) return {Kind::cuda, *gpu};
  if (name.find(',') != std::string::npos)
    fail(ErrorKind::argument, "device={} names several, and a model runs on one. Load it once for each", text);

  const std::size_t colon = name.find(':');
  const std::string rest = colon == std::string::npos ? "0" : name.substr(colon + 1);
  const auto named = [&](Kind kind) { return name.substr(0, colon) == kKindNames.at(static_cast<std::size_t>(kind)); };
  if (named(Kind::intel) && is_one_of(rest.substr(0, rest.find('.')), {"cpu", "gpu", "npu", "auto"}))
    return {Kind::intel, 0, rest};
  for (const Kind kind : {Kind::cuda, Kind::dla, Kind::tpu, Kind::vulkan}) {
    if (const auto number = parse_number<std::uint8_t>(rest); number && named(kind)) return {kind, *number};
  }
  const std::vector<std::string> known{"cpu",    "intel:cpu", "intel:gpu", "intel:npu", "intel:auto",
                                       "cuda:0", "dla:0",     "tpu:0",     "vulkan:0"};
  fail(ErrorKind::unavailable, "Tercel has no back end for device '{}'. It runs on {}.{}", text, fmt::join(known, ", "),
       did_you_mean(name, known));
}

std::string to_string(const DeviceName& device) {
  const std::string_view kind = kKindNames.at(static_cast<std::size_t>(device.kind));
  if (device.kind == Kind::unspecified || device.kind == Kind::cpu) return std::string(kind);
  return fmt::format("{}:{}", kind, device.kind == Kind::intel ? device.unit : std::to_string(device.index));
}

}  // namespace tercel
