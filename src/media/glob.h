#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// Neither holds a `path` for each file: it keeps every part on its own, and five million of them take gigabytes.

namespace tercel {

/// The paths that match a pattern, sorted. As in Python, `*`, `?` and `[]` stay within one name, `**` stands for any
/// number of folders, and hidden names match only if the dot is spelt out. `**` goes no deeper after a link.
/// A folder that had to be read and could not be is among them, with a slash at its end.
std::vector<std::string> expand_glob(const std::filesystem::path& pattern);

/// Visits what a folder holds, less hidden names, in no order. Throws if it cannot be read.
void for_each_visible(const std::filesystem::path& folder,
                      const std::function<void(const std::filesystem::directory_entry&)>& visit);

}  // namespace tercel
