#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tercel/api.h"
#include "tercel/error.h"
#include "tercel/size.h"

namespace tercel {

enum class Task : std::uint8_t { detect, segment, pose, obb, classify, semantic, depth, ocr, embed };

/// The task's word on the command line: "detect", "segment" and so on.
TERCEL_API std::string_view to_string(Task task);

/// How the cores are shared out. It does not change the results.
enum class Performance : std::uint8_t {
  latency,     ///< All of them work on one picture: for single pictures and live input.
  throughput,  ///< Each core works on a picture of its own: for folders, videos, and calls from many threads.
};

/// How a text detector brings a picture to `imgsz`. A picture that is within the limit keeps its size.
enum class LimitType : std::uint8_t {
  max,  ///< It shrinks until its longer side fits.
  min,  ///< It grows until its shorter side reaches that.
};

/// How objects are hidden.
enum class Blur : std::uint8_t {
  none,
  by_shape,  ///< By an object's mask or corners if it has those, and else by its box.
  by_box,
};

/// How far the download of one of a model's files has come.
struct DownloadProgress {
  std::string_view name;
  std::uint64_t received = 0;  ///< Bytes.
  std::uint64_t total = 0;     ///< 0 if the server does not say.
};

// The `{}` after members lets callers name only some of them without a compiler's warning.
// NOLINTBEGIN(readability-redundant-member-init)

/// What is fixed for the life of a Model.
struct LoadOptions {
  /// "cpu"; an NVIDIA GPU's number, or "dla:N"; for OpenVINO "intel:cpu", "intel:gpu", "intel:npu" or "intel:auto";
  /// "tpu:N" or "vulkan:N". Empty lets the back end choose.
  std::string device{};
  /// Such as "onnxruntime" or "openvino". Empty, or "auto", takes Tercel's own if that can run the model.
  std::string backend{};
  /// 32 computes in fp32. 16 allows bf16 or fp16, where the device has them. 8 needs `calibrate`. A quantised file runs
  /// as it was saved.
  int quantize = 32;
  /// False takes the NMS-free head of a checkpoint that has two. An export has the head that it was made with.
  std::optional<bool> nms{};
  /// For inference. 0 takes every core that this process may use.
  int threads = 0;
  Performance performance = Performance::latency;
  /// False runs the whole graph, and keeps nothing on disk.
  bool speedups = true;
  /// Overrides the file's metadata. `ocr` only says that a model which states no task is a stage of PaddleOCR.
  std::optional<Task> task{};
  /// A dataset's YAML, for the class names of a model that has none.
  std::filesystem::path data{};
  /// A text recogniser's symbols, one on each line, in place of its own.
  std::filesystem::path dictionary{};
  /// The height of a text recogniser's input. 0 takes the model's own.
  int line_height = 0;
  /// For what Tercel can fetch or compute again. By default `tercel` in XDG_CACHE_HOME, or in ~/.cache.
  std::filesystem::path cache_folder{};
  /// Called often while a file is being downloaded, on the thread that loads the model.
  std::function<void(const DownloadProgress&)> on_download{};
  /// Ends a download early. Compiling cannot be stopped.
  std::stop_token stop{};
  /// How pictures are prepared, in place of what the file says: "imagenet" or "ultralytics" for a classifier, or a map
  /// such as "{fit: stretch, mean: [127.5, 127.5, 127.5], std: [127.5, 127.5, 127.5]}". A classifier whose file says
  /// nothing needs it.
  std::string recipe{};
  /// For OCR: the model that reads the lines which this one finds. Without a detector, leave the location empty.
  std::filesystem::path recognizer{};
  /// For OCR: a classifier whose second class means that a line is upside down.
  std::filesystem::path orientation{};
  /// The class names, by label, in place of the model's own.
  std::vector<std::string> names{};
  /// Gets the warnings of this load, in place of the handler of `set_warning_handler`.
  WarningHandler on_warning{};
  /// With `quantize` 8: pictures like those that the model will see, as a folder, a glob, a list, a video or a dataset.
  std::filesystem::path calibrate{};
};

/// For the stages of OCR. The names are PaddleOCR's, and what is left out is the model's own.
struct TextOptions {
  /// `max` if `imgsz` is given.
  std::optional<LimitType> limit_type{};
  /// A pixel is text above this probability.
  std::optional<float> thresh{};
  /// A line is kept from this mean probability.
  std::optional<float> box_thresh{};
  /// A line's box grows on each side by this many times its area over its perimeter.
  std::optional<float> unclip_ratio{};
  /// Widens the text's pixels by one before lines are found.
  std::optional<bool> use_dilation{};
  /// The only characters that may be read, in UTF-8. Empty allows all.
  std::string characters{};
};

/// What belongs to one call.
struct PredictOptions {
  /// Detections must score above this. By default 0.25, unless the model has a threshold of its own.
  std::optional<float> conf{};
  /// Above this overlap the weaker box of a class goes. By default 0.7, or 0.45 for legacy YOLOv5 and YOLOX.
  std::optional<float> iou{};
  /// The most detections in a picture. By default 300, or 1000 for text, legacy YOLOv5 and YOLOX.
  std::optional<int> max_det{};
  /// Keeps only these labels.
  std::optional<std::vector<int>> classes{};
  /// Boxes of different classes suppress each other too. By default off, but on for a YOLOE checkpoint.
  std::optional<bool> agnostic_nms{};
  /// Masks cover the original picture, and not the model's input.
  bool retina_masks = false;
  /// The input size, rounded up to its stride. By default the size that it was trained or exported at.
  std::optional<Size> imgsz{};
  /// Pads only up to the stride, and not to `imgsz`. By default on, but off for a fixed-size export.
  std::optional<bool> rect{};
  /// Pictures for each inference. Like `imgsz` and `rect`, it is a warning if a fixed-size export cannot be freed.
  int batch = 1;
  /// Takes frames n, 2n, 3n... of a video.
  int vid_stride = 1;
  /// A live stream keeps up to 30 frames and then waits for them to be used. Otherwise it keeps only the newest.
  bool stream_buffer = false;
  /// Seconds without a frame after which a live stream counts as down, and is connected again.
  double stream_timeout = 10;
  /// Also looks at each part of this size as a picture of its own, for small objects. Masks are then `retina_masks`.
  std::optional<Size> tile{};
  /// The least part of a tile's side that its neighbour shares.
  float tile_overlap = 0.2F;
  /// Also looks at the picture smaller and mirrored, and merges what it finds. For a detection checkpoint with NMS.
  bool augment = false;
  /// Layers of a checkpoint, from 0 or from the head backwards. The result then holds only their `embedding`. Of
  /// another imported classifier, -2 is what its last layer reads.
  std::vector<int> embed{};
  /// Adds a checkpoint's `feature_maps` to each result.
  bool visualize = false;
  TextOptions text{};
  /// Keeps each picture in its Result. Left off, results are small enough to collect.
  bool keep_image = false;
  /// Keeps the boxes that only NMS at 0.95 would leave, from which TrackTrack recovers objects behind others. For
  /// detect and obb.
  bool keep_suppressed = false;
  /// Ends the call early, from any thread: the range then has no more results, and `predict_one` throws.
  std::stop_token stop{};
  /// In place of the model's, for this call. The first call that asks for the other one compiles the model again.
  std::optional<Performance> performance{};
  /// Gets the warnings of this call, one at a time and from any thread, in place of the handler of
  /// `set_warning_handler`.
  WarningHandler on_warning{};
  /// Keeps only the classes with these names, and those in `classes`.
  std::vector<std::string> class_names{};
  /// A threshold in place of `conf` for each of these classes, by name.
  std::vector<std::pair<std::string, float>> class_conf{};
  /// Seconds after which each video ends, or the live streams do from their first frame on.
  std::optional<double> duration{};
  /// Hides what is found in each result's `image`, beyond recovery. `track` also hides what is not yet a track, and a
  /// track that it misses for up to `track_buffer` frames. By default `max_det` then cuts nothing off.
  Blur blur = Blur::none;
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace tercel
