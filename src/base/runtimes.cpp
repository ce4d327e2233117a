#include "base/runtimes.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/environment.h"
#include "base/file.h"
#include "base/module.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace tercel {
namespace {

/// Backwards, so that onnxruntime-gpu comes before onnxruntime. None for a folder that cannot be read.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(entries, std::greater());
  return entries;
}

std::vector<fs::path> runtime_folders() {
  std::vector<fs::path> folders = entries_of(module_folder() / "runtimes");
  const std::string further = environment("TERCEL_RUNTIME_PATH").value_or("");
  for (const std::string_view folder : split(further, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// The entry that has this name, or this name and then a version.
std::optional<fs::path> find_versioned(const fs::path& path) {
  const std::string stem = path.filename().string();
  for (const fs::path& entry : entries_of(path.parent_path())) {
    const std::string name = entry.filename().string();
    if (name == stem || name.starts_with(stem + '.') || name.starts_with(stem + '+')) return entry;
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> find_runtime(std::string_view library, std::string_view release) {
  for (const fs::path& folder : runtime_folders()) {
    std::optional<fs::path> file = find_versioned(folder / library);
    if (file && (release.empty() || find_versioned(folder / release))) return file;
  }
  return std::nullopt;
}

std::string how_to_add(std::string_view name, std::string_view wheel) {
  std::error_code absent;
  const fs::path runtimes = fs::weakly_canonical(module_folder(), absent) / "runtimes";
  if (fs::is_symlink(runtimes, absent)) return fmt::format("'./run --with {}' adds it", name);
  // Only its native libraries are used, so the wheel need not be for the machine's own Python.
  const std::string command =
      fmt::format("pip install --python-version 3.11 --ignore-requires-python --only-binary :all: --target '{}' '{}'",
                  (runtimes / name).string(), wheel);
  if (!fs::exists(module_folder() / "../../__init__.py", absent)) return "To add it: " + command;
  return fmt::format("To add it: pip install 'tercel[{}]'. Or, on CPython 3.10: {}", name, command);
}

void load_runtimes(Words libraries) {
  for (const std::string_view library : libraries) {
    if (const std::optional<fs::path> file = find_runtime(library))
      const SharedLibrary loaded(*file, "Install its wheel again");
  }
}

}  // namespace tercel
