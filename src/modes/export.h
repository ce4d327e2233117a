#pragma once

#include <filesystem>
#include <stop_token>

#include "keys/arguments.h"
#include "pipeline/locate.h"
#include "publish/console.h"

namespace tercel {

/// The `export` mode: writes a model in another format, whole or not at all. Returns the file or folder.
std::filesystem::path run_export(const Arguments& arguments, Console& console, const std::stop_token& stop,
                                 const Locator& locate = locate_model);

}  // namespace tercel
