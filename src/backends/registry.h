#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"

namespace tercel {

inline constexpr const char* kTritonFormat = "Triton";

/// What is known of a back end without loading it.
struct BackendEntry {
  ModuleName module;  ///< Its file is also its name in `backend=`.
  Words formats;      ///< The names of the model formats that it reads.
  std::initializer_list<DeviceName::Kind> devices;
  bool has_half_precision = false;
  bool compiles_ahead = false;  ///< Compiling takes long, and can be saved.
  bool builds_engines = false;  ///< Compiling takes minutes, can be saved, and is for a range of shapes on one GPU.
  bool only_if_named = false;   ///< `backend=auto` passes it over.
  bool survives_fork = false;   ///< On the CPU all its threads belong to a program, so a forked process can start anew.
  bool is_offloaded = false;    ///< It never computes on this machine's CPU.
  const Backend& (*built_in)() = nullptr;  ///< Set if it is no module. It then takes the graph, and no bytes.

  const Backend& load() const { return built_in != nullptr ? built_in() : load_module<Backend>(module); }
  bool reads(std::string_view format) const { return is_one_of(format, formats); }
  bool runs_on(const DeviceName& device) const;
};

/// In order of preference.
std::span<const BackendEntry> backend_entries();

/// Throws an Error of kind `argument` if there is none of that name.
const BackendEntry& named_backend(std::string_view name);

}  // namespace tercel
