#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"

namespace tercel {

inline constexpr std::string_view kTritonFormat = "Triton";

/// What is known of a back end without loading it.
struct BackendEntry {
  ModuleName module;                        ///< Its file is also its name in `backend=`.
  std::array<std::string_view, 5> formats;  ///< The names of the model formats that it reads.
  std::string_view device_kinds = "cpu";    ///< What stands before the colon in `device=`, separated by spaces.
  bool has_half_precision = false;
  bool compiles_ahead = false;  ///< Compiling takes long, and can be saved.
  bool builds_engines = false;  ///< Compiling takes minutes, can be saved, and is for a range of shapes on one GPU.
  bool only_if_named = false;   ///< `backend=auto` passes it over.
  bool survives_fork = false;   ///< On the CPU all its threads belong to a program, so a forked process can start anew.
  bool is_offloaded = false;    ///< It never computes on this machine's CPU.

  const Backend& load() const { return load_module<Backend>(module); }
  bool reads(std::string_view format) const;
  bool runs_on(std::string_view device) const;
};

/// In order of preference.
std::span<const BackendEntry> backend_entries();

/// Throws an Error of kind `argument` if there is none of that name.
const BackendEntry& named_backend(std::string_view name);

/// The canonical spelling of a `device=` value: empty, "cpu", "intel:" and a lower-case name, or "cuda:N",
/// "dla:N", "tpu:N" or "vulkan:N".
std::string parse_device(std::string_view text);

/// The back end of that name or, for no name, those that run this format on this device, in order of preference.
/// `allow_half` puts first those that can honour it, and an NVIDIA GPU has only the first that is installed for it.
/// Throws with the reason if there is none.
std::vector<const BackendEntry*> backend_candidates(std::string_view name, std::string_view format,
                                                    const CompileOptions& options);

}  // namespace tercel
