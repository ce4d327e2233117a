#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "tercel/options.h"

// The weights that Ultralytics publishes.

namespace tercel {

/// One of the folders in Ultralytics' settings, such as "weights_dir", if it is installed.
std::optional<fs::path> ultralytics_folder(const std::string& setting);

/// For a path that does not exist: nothing, unless its name is an official one. Then that file, from where the path
/// says, or from Ultralytics' `weights_dir`, or else downloaded to where the path says.
std::optional<fs::path> find_official_weights(const fs::path& path, const LoadOptions& options);

}  // namespace tercel
