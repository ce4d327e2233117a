#include "base/protected_files.h"

#include "base/error.h"

namespace tercel {

void ProtectedFiles::add(const fs::path& path) {
  if (const std::optional<FileIdentity> identity = FileIdentity::of(path)) files_.insert(*identity);
}

bool ProtectedFiles::contains(const fs::path& path) const {
  const std::optional<FileIdentity> identity = FileIdentity::of(path);
  return identity && files_.contains(*identity);
}

bool ProtectedFiles::any_in(const fs::path& folder) const {
  std::error_code absent;
  return std::ranges::any_of(fs::directory_iterator(folder, absent),
                             [&](const fs::path& path) { return contains(path); });
}

void ProtectedFiles::check(const fs::path& path) const {
  if (contains(path)) fail(ErrorKind::output, "{}: this run uses that file, and will not overwrite it", path.string());
}

}  // namespace tercel
