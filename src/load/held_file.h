#pragma once

#include <mutex>

#include "formats/model_file.h"
#include "tercel/options.h"

namespace tercel {

/// A model as it was when it was found and read. Training may write its file again at any time, and a Model must go on
/// with the weights that it has. It is safe to share between threads.
class HeldFile {
 public:
  /// Takes all that `Model::load` takes, and downloads it if need be. Only with `keeps_checkpoint` can a checkpoint's
  /// other head be had once its file has changed.
  HeldFile(fs::path location, const LoadOptions& options, bool keeps_checkpoint);
  /// The bytes are not needed afterwards.
  HeldFile(std::span<const std::uint8_t> bytes, const LoadOptions& options);

  /// The location as it was given.
  const fs::path& location() const { return location_; }
  /// For messages: the location without its secrets.
  std::string name() const;
  /// Its files on this machine. None for a URL.
  const std::set<fs::path>& files() const { return files_; }
  /// The size of those files, or of its download.
  std::uintmax_t bytes() const;
  /// A model that came as bytes leaves nothing on disk.
  bool may_cache() const { return may_cache_; }

  /// The model, opened as these options need it.
  ModelFile as(const LoadOptions& options) const;

  bool has_changed() const;
  /// Throws if the files have changed. Call it before reading them again, which would give other weights.
  void require_unchanged() const;
  /// A digest of its content, worked out on first use. Empty for a model on a server.
  const std::string& fingerprint() const;

 private:
  void read(const LoadOptions& options);

  fs::path location_;
  OpenOptions opened_with_;
  bool may_cache_ = true;
  ModelFile file_;
  fs::path path_;  // Of its file or folder.
  std::set<fs::path> files_;
  std::string stamps_;  // The size and time of each file.
  std::shared_ptr<const MappedFile> download_;
  mutable std::mutex mutex_;
  mutable std::string fingerprint_;
};

/// A digest of the files' contents, whatever their names. Job records store it.
std::string fingerprint_of_files(const std::set<fs::path>& files);

}  // namespace tercel
