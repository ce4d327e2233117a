#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tercel {

/// What `device=` names. Nothing here checks that the machine has it.
struct DeviceName {
  enum class Kind : std::uint8_t { unspecified, cpu, intel, cuda, dla, tpu, vulkan };

  Kind kind = Kind::unspecified;
  int index = 0;     ///< Among those of its kind, except for `intel`.
  std::string unit;  ///< For `intel`, OpenVINO's name in lower case: "cpu", "gpu", "gpu.1", "npu" or "auto".

  /// Throws for a list of devices, and for one that no back end knows.
  static DeviceName parse(std::string_view text);

  /// An unspecified device counts as the CPU.
  bool is_cpu() const { return kind == Kind::unspecified || kind == Kind::cpu || unit == "cpu"; }
  /// A GPU, or the accelerator of a Jetson.
  bool is_nvidia() const { return kind == Kind::cuda || is_dla(); }
  bool is_dla() const { return kind == Kind::dla; }
  /// What a DLA cannot do falls to the first GPU.
  int gpu_index() const { return is_dla() ? 0 : index; }
};

/// As `parse` reads it, such as "cuda:0". Empty if it is unspecified.
std::string to_string(const DeviceName& device);

}  // namespace tercel
