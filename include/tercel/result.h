#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tercel/api.h"
#include "tercel/error.h"
#include "tercel/geometry.h"
#include "tercel/image.h"
#include "tercel/image_info.h"
#include "tercel/video.h"

namespace tercel {

struct Keypoint {
  Point position;
  std::optional<float> confidence;  ///< Absent if the model gives only positions.
};

/// One object. Coordinates are pixels of the upright original picture.
struct Detection {
  int label = 0;  ///< An index into `Model::names()`.
  float score = 0;
  Box box;  ///< For a rotated box or a line of text, its upright bounds.
  std::optional<RotatedBox> rotated;
  std::vector<Keypoint> keypoints;
  /// Covers the model's input, padding included; with `retina_masks`, the original picture.
  std::optional<Mask> mask;
  std::optional<Quad> corners;           ///< Of a line of text.
  std::optional<std::string> text;       ///< UTF-8, if the line was read. `score` is then that of the reading.
  std::optional<std::int64_t> track_id;  ///< From a Tracker, which counts from 1.
};

/// A value for each pixel of a picture or of one of its regions, row by row.
template <class T>
struct PixelMap {
  Size size;
  std::vector<T> values;
  int left = 0;  ///< Where a region's map starts in the picture.
  int top = 0;

  bool empty() const { return values.empty(); }
  T at(int x, int y) const { return values[static_cast<std::size_t>(y - top) * size.width + (x - left)]; }
};

/// In a semantic map: the background of a model with one class, or a class that `classes` leaves out.
inline constexpr std::uint16_t kNoLabel = 0xFFFF;

/// What one layer of a checkpoint made of the model's input.
struct FeatureMap {
  int layer = 0;
  std::string type;                       ///< The layer's class, such as "C3k2".
  std::vector<PixelMap<float>> channels;  ///< The first 32.
};

/// Milliseconds spent on one picture. Pictures overlap, so these add up to more than a run takes.
struct Speed {
  double decode = 0;
  double preprocess = 0;
  double inference = 0;
  double postprocess = 0;

  Speed& operator+=(const Speed& other) {
    return *this = {decode + other.decode, preprocess + other.preprocess, inference + other.inference,
                    postprocess + other.postprocess};
  }
};

/// The answer for one picture, or one frame of a video.
struct TERCEL_API Result {
  std::string path;                 ///< The file, the URL without its secrets, or the Input's name.
  std::size_t input = 0;            ///< Which of the source's inputs this is, from 0. A video's frames share it.
  std::optional<VideoFrame> frame;  ///< Present for a video or a stream.
  std::optional<Error> error;  ///< Present if this input failed, or a stream broke off. What follows is then empty.

  Image image;         ///< Upright, and only with `keep_image`. Decoded files are BGR, unless the model is grey or
                       ///< multispectral.
  ImageInfo geometry;  ///< From the upright picture to the model's input.
  std::vector<Detection> detections;     ///< Best first; lines of text in reading order, and tracks by age.
  std::vector<Detection> suppressed;     ///< With `keep_suppressed`.
  std::vector<float> probabilities;      ///< From a classifier: one for each class.
  PixelMap<std::uint16_t> semantic;      ///< From a semantic model: the label of each pixel of the picture.
  PixelMap<float> depth;                 ///< From a depth model: metres, for each pixel of the picture.
  std::vector<float> embedding;          ///< From an embed model, or with `embed` the mean of each layer's channels.
  std::vector<FeatureMap> feature_maps;  ///< With `visualize`.
  bool truncated = false;                ///< `max_det` cut detections off.
  bool retina_masks = false;             ///< The masks cover the original picture.
  Speed speed;

  /// The size of the upright picture.
  Size size() const { return geometry.original_size(); }

  /// The labels of the `count` likeliest classes, best first.
  std::vector<int> top(std::size_t count) const;

  /// The outline of a detection's mask, in the original picture. Empty without a mask.
  Polygon polygon(const Detection& detection) const;

  /// A detection's mask on the original picture, whichever canvas it was computed on. Empty without a mask.
  Mask original_mask(const Detection& detection) const;
};

}  // namespace tercel
