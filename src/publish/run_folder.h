#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/file.h"
#include "keys/settings.h"

namespace tercel {

/// Text from a model or a URL as one name in a path, which cannot lead out of its folder.
std::string as_file_name(std::string_view text);

/// The files that a run reads, and those that it keeps open for writing, by what they are and not by their names.
class ProtectedFiles {
 public:
  /// What is not a file is passed over.
  void add(const fs::path& path);
  /// The model's own file and those that may belong to it: an IR's weights and metadata, or ONNX's external data.
  void add_model(const fs::path& model);
  bool contains(const fs::path& path) const;
  /// Whether a protected file lies directly in this folder.
  bool any_in(const fs::path& folder) const;
  /// Throws rather than let `path` be written.
  void check(const fs::path& path) const;

 private:
  std::set<FileIdentity> files_;
};

/// STEM.jpg, or the first of STEM-2.jpg, STEM-3.jpg... that no file has yet.
fs::path new_picture_file(const fs::path& folder, std::string_view stem);

/// The folder that a run would get now. Nothing is created.
fs::path next_run_folder(const FolderSettings& settings, Task task);

/// A run's folder, and the names in it. No name is given out twice, and none is that of an input.
class RunFolder {
 public:
  /// Creates the folder. Two runs that start at once get different ones, unless `exist_ok` or `save_dir` says not to.
  RunFolder(const FolderSettings& settings, Task task, const ProtectedFiles& inputs);

  const fs::path& path() const { return path_; }
  fs::path labels_folder() const { return path_ / "labels"; }

  /// The stem for all of one input's files: its own, or if that is taken the first of "-2", "-3"... that is free.
  std::string claim_stem(std::string_view source, bool is_video);
  /// The same without a warning, for an input whose files an earlier run saved.
  std::string reserve_stem(std::string_view source, bool is_video);

  fs::path picture(std::string_view stem) const;
  fs::path video(std::string_view stem) const;
  fs::path frame(std::string_view stem, std::int64_t number) const;
  fs::path labels(std::string_view stem, std::optional<std::int64_t> frame) const;
  fs::path features(std::string_view stem, std::optional<std::int64_t> frame, std::string_view layer) const;
  /// Without a stem, for the pictures of a run.
  fs::path tracks(const std::optional<std::string>& stem) const;
  /// A name that no file has yet.
  fs::path new_crop(std::string_view class_name, std::string_view stem, std::optional<std::int64_t> frame) const;

  /// Each replaces what an earlier run left, creating folders as needed, and names the file in its errors.
  void write(const fs::path& file, std::string_view bytes) const;
  File create(const fs::path& file) const;
  void remove(const fs::path& file) const;

 private:
  fs::path frames_folder(std::string_view stem) const;
  bool is_free(const std::string& stem, bool is_video) const;

  const ProtectedFiles& inputs_;
  fs::path path_;
  std::unordered_map<std::string, int> repeats_;  // Of each wanted stem, so that the search does not start again at 2.
  std::unordered_set<std::string> stems_;
  // The label file of video "a", frame 1, has the name of picture "a_1"'s. These hold the "a" of each.
  std::unordered_set<std::string> video_stems_;
  std::unordered_set<std::string> numbered_picture_stems_;
};

}  // namespace tercel
