#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <functional>
#include <optional>
#include "base/file.h"
#include "evaluation/labels.h"

namespace tercel {

struct Sample {
  fs::path picture;
  Size size;
  std::vector<Label> labels;  ///< For a classifier, one without a shape.
  fs::path label_file;        ///< Their text, or a map of classes or depths. Empty if there is none.
  std::string id;             ///< As JSON, if the dataset gives it one.
};

/// One split, in Ultralytics' layout. Reading it writes nothing there, and runs nothing.
struct Dataset {
  std::vector<Sample> samples;             ///< From the widest picture to the tallest.
  std::vector<std::string> skipped;        ///< For each picture that cannot be used, its path and the cause.
  bool is_coco = false;                    ///< COCO's own split, whose categories have their own numbers.
  std::map<int, std::int64_t> categories;  ///< If its classes were matched with the model's: their numbers, by label.

  std::vector<double> keypoint_sigmas;
  std::map<int, int> label_mapping;  ///< From the numbers in a class map to labels.
  std::size_t classes = 0;           ///< That its YAML names.
  double depth_scale = 1000;         ///< What a PNG holds for one metre.
  double max_depth = 100;

  std::shared_ptr<TemporaryFolder> unpacked;  ///< Holds the files of an archive.
};

struct DatasetOptions {
  std::string split = "val";
  bool single_cls = false;      ///< All labels will count as one class, so none is left out.
  std::optional<bool> by_name;  ///< Classes are matched by name, and not by number. By default only COCO's are.
  fs::path images;              ///< The folder of a COCO file's pictures.
};

/// `location` is a YAML, a folder or zip archive with one, or a COCO file; for a classifier, a folder or archive with
/// class folders. It warns if the classes do not fit the model's, and leaves out the labels that the model lacks.
/// Throws an Error that names the file.
Dataset read_dataset(const fs::path& location, const ModelInfo& model, const DatasetOptions& options,
                     const std::stop_token& stop);

/// Whether it is a dataset's YAML or a COCO file.
bool is_description(const fs::path& location);
/// With or without labels. Empty if the location is no dataset, or if it lacks that split. A COCO file is all "train".
std::vector<fs::path> pictures_of_split(const fs::path& location, const std::string& split);

// For the readers of each form.

/// Leaves out the samples for which `complete` throws.
void complete_samples(Dataset& dataset, const std::stop_token& stop, const std::function<void(Sample&)>& complete);
/// From the picture's header.
void read_size(Sample& sample);

}  // namespace tercel
