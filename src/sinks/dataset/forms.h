#pragma once

#include <string>

#include "sinks/render/text_forms.h"
#include "spec/model_info.h"

// A result as the labels of a dataset: clipped to the picture, and with nothing that an importer would refuse.

namespace tercel {

/// A label file. It is empty for a picture with nothing in it.
std::string yolo_labels(const Result& result);

/// data.yaml, for pictures in `images`, which is relative to it.
std::string yolo_description(Names names, KeypointShape keypoints, std::string_view images);

/// COCO's annotations.json, as it grows.
class CocoDataset {
 public:
  void add(const Result& result, const std::string& file_name);
  std::string text(Names names, KeypointShape keypoints) const;

 private:
  std::int64_t pictures_ = 0;
  std::int64_t objects_ = 0;
  // JSON, each entry after a comma.
  std::string images_;
  std::string annotations_;
};

}  // namespace tercel
