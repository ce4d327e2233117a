#pragma once

#include <filesystem>
#include <vector>

namespace tercel {

/// The paths that match a pattern, sorted. As in Python, `*`, `?` and `[]` stay within one name, `**` stands for any
/// number of folders, and hidden names match only if the dot is spelt out. `**` goes no deeper after a link.
std::vector<std::filesystem::path> expand_glob(const std::filesystem::path& pattern);

/// What a folder holds, less hidden names, in no order. Throws if it cannot be read.
std::vector<std::filesystem::directory_entry> visible_entries(const std::filesystem::path& folder);

}  // namespace tercel
