#pragma once

#include <set>

#include "base/file.h"

namespace tercel {

/// The files that a run reads, and those that it keeps open for writing, by what they are and not by their names.
class ProtectedFiles {
 public:
  /// What is not a file is passed over.
  void add(const fs::path& path);
  bool contains(const fs::path& path) const;
  /// Whether a protected file lies directly in this folder.
  bool any_in(const fs::path& folder) const;
  /// Throws rather than let `path` be written.
  void check(const fs::path& path) const;

 private:
  std::set<FileIdentity> files_;
};

}  // namespace tercel
