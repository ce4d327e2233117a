#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include "base/file.h"
#include "sinks/options.h"

namespace tercel {

/// All that decides the results of a run with `jsonl`.
struct Job {
  JobKeys keys;                     ///< As they were given.
  JobKeys contents;                 ///< For those that name a model or a file: what it is known by.
  std::string_view assumed_recipe;  ///< What a record of version 1 means if it has no `recipe`.
};

/// What a file with this fingerprint is known by.
inline std::string known_by_content(std::string_view fingerprint) { return std::string("sha256:").append(fingerprint); }

/// What the lines of a `jsonl` file were made with. It is stored beside that file.
struct JobRecord {
  JobKeys keys;                    ///< One that names a model or a file holds the fingerprint of its content.
  std::optional<std::size_t> end;  ///< A size of the `jsonl` file at which its last input was finished.
  std::string salt;                ///< The secret that the ids of its inputs are made with.
  std::set<std::string> cut_off;   ///< The keys of earlier videos whose lines stop short of their end.
  bool has_lines_of_version_1 = false;

  static JobRecord of(const Job& job);
  static fs::path path_beside(const fs::path& jsonl);
  /// Reads a record of any version so far.
  static JobRecord read(const fs::path& path);
  void write(const fs::path& path) const;

  /// Says how the first key that differs does so. Empty if none does.
  std::string difference(const Job& now) const;
};

}  // namespace tercel
