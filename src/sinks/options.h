#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "sinks/render/draw.h"

namespace tercel {

struct FolderOptions {
  std::filesystem::path project;
  std::filesystem::path name = "predict";
  std::filesystem::path save_dir;  ///< Overrides the rest.
  bool exist_ok = false;

  friend bool operator==(const FolderOptions&, const FolderOptions&) = default;
};

enum class VideoCodec : std::uint8_t { h264, mjpeg };
enum class DatasetForm : std::uint8_t { yolo, coco };

struct SaveOptions {
  bool drawn = true;  ///< Pictures and videos with the results drawn on them.
  bool frames = false;
  bool labels = false;
  bool label_confidences = false;
  bool crops = false;
  bool features = false;
  bool mot = false;
  bool text = false;
  std::optional<DatasetForm> dataset;
  std::vector<Zone> zones;
  bool is_blurred = false;  ///< The call has blurred each picture, and nothing else is drawn.
  DrawOptions drawing;
  std::optional<int> quality;
  std::optional<VideoCodec> codec;    ///< By default H.264.
  std::optional<double> split_every;  ///< Seconds.

  /// An embedding has nothing to draw, so its vector is what is saved.
  void take_embeddings() { labels = std::exchange(drawn, false) || labels; }

  bool has_files_for_each_input() const { return drawn || frames || crops || labels || features || mot || text; }
  bool anything() const { return has_files_for_each_input() || dataset || !zones.empty(); }
};

/// Keys with their values, each in one spelling.
using JobKeys = std::map<std::string, std::string, std::less<>>;

/// Where a run's results go.
struct OutputOptions {
  FolderOptions folder;
  SaveOptions save;
  std::string jsonl;  ///< A path, or "-" for standard output.
  std::string csv;    ///< Likewise.
  bool skip_done = false;
  bool show = false;
  bool verbose = true;

  bool needs_pixels() const { return save.drawn || save.frames || save.crops || save.dataset || show; }
};

}  // namespace tercel
