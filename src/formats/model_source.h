#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file.h"

namespace tercel {

/// What was given as a model, before its format is known: a file, a folder, or a file's content.
class ModelSource {
 public:
  /// Maps a file. The path must exist.
  explicit ModelSource(fs::path path);
  /// Borrows the bytes.
  explicit ModelSource(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  /// Empty for content in memory.
  const fs::path& path() const { return path_; }
  bool is_folder() const { return !path_.empty() && !mapped_; }

  /// These are empty for a folder, and last as long as the source.
  std::span<const std::uint8_t> bytes() const { return bytes_; }
  std::string_view content() const;
  /// As much of the start as tells formats apart.
  std::string_view head() const;

  /// The file of this name in the folder, or in that of the file, if it exists.
  std::optional<fs::path> find(const fs::path& name) const;

 private:
  fs::path path_;
  std::optional<MappedFile> mapped_;
  std::span<const std::uint8_t> bytes_;
};

}  // namespace tercel
