#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keys/settings.h"
#include "media/video.h"
#include "publish/run_folder.h"

namespace tercel {

/// A result with the content of its files. Making one is the slow part of saving, and can run on any thread.
struct Rendered {
  struct Features {
    std::string layer;
    std::string png;
  };
  struct Crop {
    int label;
    std::string jpeg;
  };

  Result result;  ///< Without its picture and its feature maps.
  Names names;    ///< Borrowed.
  Image shown;
  std::string drawn;
  std::string labels;
  std::string label_picture;
  std::vector<Features> features;
  std::vector<Crop> crops;
};

/// What cannot be drawn or encoded becomes the result's `error`.
Rendered render(Result result, Names names, const SaveSettings& settings);

/// Writes rendered results into a run's folder, in their order. Throws an Error of kind `output` that names the file.
class Saver {
 public:
  /// With `continues_tracks`, tracked pictures go on with the MOT file of `earlier`, which may be null.
  Saver(RunFolder folder, SaveSettings settings, bool continues_tracks, EarlierCalls* earlier)
      : folder_(std::move(folder)),
        settings_(std::move(settings)),
        continues_tracks_(continues_tracks),
        earlier_(earlier) {}

  /// Returns the stem of its files if the input's own was taken, and otherwise nothing.
  std::string save(const Rendered& rendered);

  /// Completes the videos that are being written, and gives them their names. Throws for the first that fails.
  void finish_videos();

  const RunFolder& folder() const { return folder_; }
  std::size_t label_files() const { return label_files_; }

 private:
  struct Video {
    fs::path target;
    TemporaryFile partial;
    std::unique_ptr<VideoWriter> writer;

    explicit Video(fs::path file) : target(std::move(file)), partial(target.parent_path()) {}
  };

  /// Of one input.
  struct Outputs {
    std::string stem;
    bool has_own_stem = true;
    std::unique_ptr<Video> video;
  };

  Outputs& outputs_of(const Result& result);
  void add_to_video(Outputs& outputs, const Rendered& rendered, FrameRate rate) const;
  void add_tracks(const std::string& stem, const Result& result);
  void start_sequence();
  static void finish_video(Outputs& outputs);

  RunFolder folder_;
  SaveSettings settings_;
  bool continues_tracks_;
  EarlierCalls* earlier_;
  std::optional<EarlierCalls::Sequence> sequence_;  // Of the tracked pictures, with the frames before this run.
  std::map<std::size_t, Outputs> outputs_;          // By input: of the file at hand, or of each stream.
  std::map<fs::path, File> track_files_;
  std::size_t label_files_ = 0;
};

}  // namespace tercel
