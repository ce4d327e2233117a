#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/module.h"
#include "base/shared_library.h"
#include "gpu/device.h"

namespace tercel {

/// A file that only links NVIDIA's libraries, which a runtime's wheel expects to find loaded. `./run --with` makes it.
inline std::filesystem::path cuda_libraries(std::string_view option) {
  return module_folder() / fmt::format("with-{}.so", option);
}

inline void load_cuda_libraries(std::string_view option, std::string_view runtime) {
  const std::string advice = fmt::format("'./run --with {}' adds {} for NVIDIA GPUs", option, runtime);
  if (!std::filesystem::exists(cuda_libraries(option))) fail(ErrorKind::unavailable, "{}", advice);
  const SharedLibrary loaded(cuda_libraries(option), advice);
}

/// "cpu", and the GPUs if those libraries are there.
inline std::vector<std::string> devices_with(std::string_view option) {
  std::vector<std::string> names =
      std::filesystem::exists(cuda_libraries(option)) ? gpu::device_names() : std::vector<std::string>();
  names.insert(names.begin(), "cpu");
  return names;
}

}  // namespace tercel
