#pragma once

#include <cstddef>
#include <optional>

#include "keys/job_keys.h"

namespace tercel {

/// What the lines of a `jsonl` file were made with. It is stored beside that file.
struct JobRecord {
  JobKeys keys;                    ///< One that names a model or a file holds the fingerprint of its content.
  std::optional<std::size_t> end;  ///< The size of the `jsonl` file, once a run has been through all of its source.

  /// Reads the files that the keys name.
  static JobRecord of(JobKeys keys);
  static fs::path path_beside(const fs::path& jsonl);
  static JobRecord read(const fs::path& path);
  void write(const fs::path& path) const;

  /// Throws an Error of kind `argument` that names the first key to differ.
  void require_same(const JobRecord& now) const;
};

}  // namespace tercel
