#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/words.h"

// The libraries of the runtime makers' wheels. They are looked for in each folder under `runtimes` beside the modules,
// and then in those of TERCEL_RUNTIME_PATH, such as Python's site-packages.

namespace tercel {

/// `library` is a path within a wheel, to which a version may be added: "onnxruntime/capi/libonnxruntime.so". With a
/// `release` such as "torch-2.16.0", only that one is taken.
std::optional<std::filesystem::path> find_runtime(std::string_view library, std::string_view release = {});

/// A sentence that fits this installation: a checkout, a wheel or an archive. `name` is the runtime's for `./run
/// --with` and among the wheel's extras, and `wheel` is what pip is to install.
std::string how_to_add(std::string_view name, std::string_view wheel);

/// Loads those of these libraries that are found, in order, so that whatever links them finds them loaded.
/// Throws an Error of kind `unavailable` for one that does not load.
void load_runtimes(Words libraries);

}  // namespace tercel
