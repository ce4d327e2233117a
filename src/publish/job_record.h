#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include "keys/job_keys.h"

namespace tercel {

/// What the lines of a `jsonl` file were made with. It is stored beside that file.
struct JobRecord {
  JobKeys keys;                    ///< One that names a model or a file holds the fingerprint of its content.
  std::optional<std::size_t> end;  ///< A size of the `jsonl` file at which its last input was finished.
  std::string salt;                ///< For the ids of its inputs.
  std::set<std::string> cut_off;   ///< The keys of earlier videos whose lines stop short of their end.
  bool has_lines_of_version_1 = false;

  /// For a new job. It reads the files that the keys name, except where `fingerprints` has theirs, by key.
  static JobRecord of(JobKeys keys, const JobKeys& fingerprints);
  static fs::path path_beside(const fs::path& jsonl);
  /// Of any version so far.
  static JobRecord read(const fs::path& path);
  void write(const fs::path& path) const;

  /// Version 1 had no `recipe`, and took this one for a classifier that states none.
  void note_assumed_recipe(const JobKeys& given, std::string_view assumed);

  /// Says how the first key that differs does so. Empty if none does. `given` are the keys that `now` was made of.
  std::string difference(const JobRecord& now, const JobKeys& given) const;
};

}  // namespace tercel
