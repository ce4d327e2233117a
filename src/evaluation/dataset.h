#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/file.h"
#include "evaluation/labels.h"

namespace tercel {

struct Sample {
  fs::path picture;
  Size size;
  std::vector<Label> labels;  ///< For a classifier, one without a shape.
  fs::path label_file;        ///< Their text, or a map of classes or depths. Empty if there is none.
};

/// One split, in Ultralytics' layout. Reading it writes nothing there, and runs nothing.
struct Dataset {
  std::vector<Sample> samples;       ///< From the widest picture to the tallest.
  std::vector<std::string> skipped;  ///< For each picture that cannot be used, its path and the cause.
  bool is_coco = false;              ///< COCO's own split, whose categories have their own numbers.

  std::vector<double> keypoint_sigmas;
  std::map<int, int> label_mapping;  ///< From the numbers in a class map to labels.
  std::size_t classes = 0;           ///< That its YAML names.
  double depth_scale = 1000;         ///< What a PNG holds for one metre.
  double max_depth = 100;

  std::shared_ptr<TemporaryFolder> unpacked;  ///< Holds the files of an archive.
};

/// `location` is a YAML, or a folder or zip archive with one; for a classifier, with class folders. It warns if the
/// classes do not fit the model's, and leaves out the labels that the model lacks, unless `single_cls` will make them
/// all one. Throws an Error that names the file.
Dataset read_dataset(const fs::path& location, const std::string& split, const ModelInfo& model, bool single_cls,
                     const std::stop_token& stop);

}  // namespace tercel
