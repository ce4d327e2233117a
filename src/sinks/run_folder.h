#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/protected_files.h"
#include "sinks/earlier_calls.h"
#include "sinks/options.h"
#include "tercel/options.h"

namespace tercel {

/// Text from a model or a URL as one name in a path, which cannot lead out of its folder.
std::string as_file_name(std::string_view text);

/// What the files of an input are called, unless that is taken: its own name without the suffix.
std::string stem_of_file(std::string_view path);
/// For a stream's URL, its host, port and path, since cameras of one make have the same path.
std::string stem_of_stream(std::string_view path);

/// STEM.jpg, or the first of STEM-2.jpg, STEM-3.jpg... that no file has yet.
fs::path new_picture_file(const fs::path& folder, std::string_view stem);

/// The folder that a run would get now. Nothing is created.
fs::path next_run_folder(const FolderOptions& options, Task task);

/// Whether a result that is blurred is saved as a JPEG: if it was one, or is a video's frame.
bool stays_jpeg(const Result& result);

/// Of the drawn files that a run may save.
struct Suffixes {
  std::string_view video = ".mp4";
  bool has_png = false;  ///< Besides .jpg.
};

Suffixes suffixes_for(const SaveOptions& options);

/// A run's folder, and the names in it. No name is given out twice, and none is that of an input.
class RunFolder {
 public:
  /// Creates the folder. Two runs that start at once get different ones, unless `exist_ok` or `save_dir` says not to.
  /// The names in `earlier`, unless that is null, stay with the inputs that have them.
  RunFolder(const FolderOptions& options, Task task, ProtectedFiles inputs = {}, EarlierCalls* earlier = nullptr,
            Suffixes suffixes = {});

  const fs::path& path() const { return path_; }
  fs::path labels_folder() const { return path_ / "labels"; }

  /// The stem for all the files of the input at `path`: `wanted`, or the first of "-2", "-3"... that is available.
  std::string claim_stem(const std::string& wanted, std::string_view path, bool is_video);
  /// These keep a stem for files that an earlier run saved: the one that this input got then, or one that is given.
  void reserve_stem(std::string_view path, bool is_video);
  void take_stem(const std::string& stem, bool is_video);

  fs::path picture(std::string_view stem, std::optional<std::int64_t> page = {}) const;
  fs::path video(std::string_view stem) const;
  fs::path frame(std::string_view stem, std::int64_t number) const;
  fs::path labels(std::string_view stem, std::optional<std::int64_t> frame) const;
  fs::path features(std::string_view stem, std::optional<std::int64_t> frame, std::string_view layer) const;
  fs::path tracks(std::string_view stem) const;
  fs::path text(std::string_view stem, std::optional<std::int64_t> frame) const;
  /// mot.txt, mot-2.txt and so on.
  fs::path tracks_of_pictures(int number) const;
  /// A name that no file has yet.
  fs::path new_crop(std::string_view class_name, std::string_view stem, std::optional<std::int64_t> frame) const;

  /// Each replaces what an earlier run left, creating folders as needed, and names the file in its errors.
  void write(const fs::path& file, std::string_view bytes) const;
  /// For `File::append_whole`. It is emptied unless it `keeps_lines`.
  File open_lines(const fs::path& file, bool keeps_lines) const;
  void remove(const fs::path& file) const;

 private:
  fs::path frames_folder(std::string_view stem) const;
  bool replaces_input(fs::path picture) const;
  bool is_available(const std::string& stem, bool is_video) const;
  std::string next_available_stem(const std::string& wanted, bool is_video);

  ProtectedFiles inputs_;
  EarlierCalls* earlier_;
  Suffixes suffixes_;
  fs::path path_;
  std::unordered_map<std::string, int> repeats_;  // Of each wanted stem, so that the search does not start again at 2.
  std::unordered_set<std::string> stems_;
  // The label file of video "a", frame 1, has the name of picture "a_1"'s. These hold the "a" of each.
  std::unordered_set<std::string> video_stems_;
  std::unordered_set<std::string> numbered_picture_stems_;
};

}  // namespace tercel
