#include "evaluation/dataset.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "evaluation/class_match.h"
#include "evaluation/coco.h"
#include "evaluation/splits.h"
#include "formats/metadata.h"
#include "media/picture.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr int kShortestSide = 10;
constexpr int kIgnored = 255;

// COCO's, for a person.
constexpr auto kPersonSigmas = std::to_array(
    {.026, .025, .025, .035, .035, .079, .079, .072, .072, .062, .062, .107, .107, .087, .087, .089, .089});

std::vector<double> read_sigmas(const Value& keys, KeypointShape shape) {
  std::vector<double> sigmas;
  read_key(keys, "kpt_oks_sigmas", [&](const Value& list) {
    for (const Value& sigma : list.items()) sigmas.push_back(sigma.number(1e-9, 1e9));
    if (std::ssize(sigmas) != shape.count) fail(ErrorKind::argument, "expected a list of {} numbers", shape.count);
  });
  if (!sigmas.empty()) return sigmas;
  if (shape.count == std::ssize(kPersonSigmas) && shape.values == 3)
    return {kPersonSigmas.begin(), kPersonSigmas.end()};
  sigmas.assign(shape.count, 1.0 / shape.count);
  return sigmas;
}

/// Also for a detector, since a box with keypoints cannot be told from a polygon by its length.
KeypointShape read_keypoints(const Value& keys, const HeadLayout& head) {
  KeypointShape shape;
  try {
    read_key(keys, "kpt_shape", [&](const Value& value) { shape = read_keypoint_shape(value); });
  } catch (const Error&) {
    if (head.task == Task::pose) throw;  // Otherwise it stands for no keypoints, as [0, 0] does.
  }
  if (head.task != Task::pose) return shape;
  if (shape.count == 0) fail(ErrorKind::input, "it has no 'kpt_shape', so it is not a dataset for pose");
  if (shape.count != head.keypoints.count)
    fail(ErrorKind::input, "its objects have {} keypoints, and the model's {}", shape.count, head.keypoints.count);
  return shape;
}

void read_map_keys(const Value& keys, Dataset& dataset) {
  read_key(keys, "depth_scale", [&](const Value& value) { dataset.depth_scale = value.number(1e-9, 1e9); });
  read_key(keys, "max_depth", [&](const Value& value) { dataset.max_depth = value.number(0, 1e9); });
  read_key(keys, "label_mapping", [&](const Value& map) {
    for (std::size_t i = 0; i < map.keys().size(); ++i) {
      const Value& target = map.items()[i];
      dataset.label_mapping[Value::scalar(map.keys()[i]).integer(INT16_MIN, UINT16_MAX)] =
          target.text() == "ignore_label" ? kIgnored : target.integer(0, UINT16_MAX);
    }
  });
}

/// Empty if the labels are text.
fs::path folder_of_maps(Task task, const Value& keys, const Dataset& dataset) {
  if (task != Task::semantic) return task == Task::depth ? "depth" : "";
  const auto has_mask = [](const Sample& sample) {
    const fs::path mask = beside(sample.picture, "masks", ".png");
    return mask != sample.picture && fs::exists(mask);
  };
  fs::path folder = std::ranges::any_of(dataset.samples, has_mask) ? "masks" : "";
  read_key(keys, "masks_dir", [&](const Value& value) { folder = value.text(); });
  return folder;
}

void find_map(Sample& sample, const fs::path& folder, bool may_be_array) {
  sample.label_file = beside(sample.picture, folder, ".png");
  if (may_be_array && !fs::exists(sample.label_file) && fs::exists(beside(sample.picture, folder, ".npy")))
    sample.label_file.replace_extension(".npy");
  if (!fs::exists(sample.label_file) || sample.label_file == sample.picture)
    fail(ErrorKind::input, "it has no map at {}", sample.label_file.string());
}

/// `matches` has the model's label for each class. If it is empty, each is its own.
void read_labels(Sample& sample, const LabelRules& rules, std::span<const int> matches) {
  const fs::path file = beside(sample.picture, "labels", ".txt");
  if (!fs::exists(file)) return;  // It shows only background.
  sample.label_file = file;
  sample.labels = concerning(file.string(), ErrorKind::input,
                             [&] { return parse_labels(read_text(file, ErrorKind::input), rules); });
  for (Label& label : sample.labels) label.label = matches.empty() ? label.label : matches[label.label];
  std::erase_if(sample.labels, [](const Label& label) { return label.label < 0; });
}

/// The split's own key or, failing that, the one whose path has a folder of that name.
std::string key_of_split(const Value& keys, const std::string& split) {
  for (const std::string& key : spellings_of(split)) {
    if (keys.find(key) != nullptr) return key;
  }
  for (const char* key : {"val", "test", "train"}) {
    const Value* path = keys.find(key);
    if (path != nullptr && std::ranges::count(fs::path(path->spelling()), fs::path(split)) > 0) return key;
  }
  fail(ErrorKind::input, "it has no '{}'; split= names another", split);
}

Dataset list_samples(const fs::path& yaml, const Value& keys, const std::string& split) {
  Dataset dataset;
  read_key(keys, key_of_split(keys, split), [&](const Value& value) {
    for (const fs::path& part : locate_split(yaml, keys, value)) {
      dataset.is_coco = part.string().find("coco") != std::string::npos &&
                        is_one_of(part.filename().string(), {"val2017.txt", "test-dev2017.txt"});
      for (fs::path& picture : concerning(part.string(), ErrorKind::input, [&] { return pictures_of(part); }))
        dataset.samples.push_back({std::move(picture)});
    }
  });
  std::ranges::sort(dataset.samples, {}, [](const Sample& sample) -> const auto& { return sample.picture.native(); });
  return dataset;
}

Dataset read_described(const fs::path& yaml, const ModelInfo& model, const DatasetOptions& options,
                       const std::stop_token& stop) {
  const Task task = model.head.task;
  const Value keys = read_yaml_map(yaml, ErrorKind::input);
  const std::vector<std::string> names = task == Task::depth ? model.names : read_dataset_names(keys);
  const bool merges_classes = options.single_cls && finds_objects(task);
  const bool by_name = options.by_name.value_or(false);
  if (by_name && !finds_objects(task)) fail(ErrorKind::argument, "by_name is not for the task {}", to_string(task));
  const std::vector<int> matches =
      merges_classes ? std::vector<int>() : match_classes(names, model.names, by_name, task == Task::semantic);
  Dataset dataset = list_samples(yaml, keys, options.split);
  for (std::size_t i = 0; by_name && i < matches.size(); ++i) {
    if (matches[i] >= 0) dataset.categories.emplace(matches[i], i + 1);
  }
  dataset.classes = names.size();
  read_map_keys(keys, dataset);
  // Labels that all count as one class may have any number, whatever the YAML and the model have.
  const LabelRules rules{task, merges_classes ? limits::kClasses : names.size(), read_keypoints(keys, model.head)};
  if (task == Task::pose) dataset.keypoint_sigmas = read_sigmas(keys, rules.keypoints);

  const fs::path maps = folder_of_maps(task, keys, dataset);
  complete_samples(dataset, stop, [&](Sample& sample) {
    if (!maps.empty()) return find_map(sample, maps, task == Task::depth);
    read_labels(sample, rules, matches);
  });
  if (maps.empty() && !dataset.samples.empty() &&
      std::ranges::all_of(dataset.samples, &std::vector<Label>::empty, &Sample::labels)) {
    warn("no picture has a label, so the metrics mean nothing. The first one's would be in {}",
         beside(dataset.samples.front().picture, "labels", ".txt").string());
  }
  return dataset;
}

Dataset read_any_form(const fs::path& place, const ModelInfo& model, const DatasetOptions& options,
                      const std::stop_token& stop) {
  if (is_coco_json(place)) {
    Dataset dataset = read_coco(place, model, options, stop);
    if (model.head.task == Task::pose) dataset.keypoint_sigmas = read_sigmas(Value::map(), model.head.keypoints);
    return dataset;
  }
  if (!options.images.empty()) warn("images has no effect: it is for a dataset in COCO's form");
  Dataset dataset = model.head.task == Task::classify
                        ? read_class_folders(place, options.split, model.names)
                        : read_described(fs::is_directory(place) ? find_yaml(place) : place, model, options, stop);
  complete_samples(dataset, stop, read_size);
  return dataset;
}

}  // namespace

void complete_samples(Dataset& dataset, const std::stop_token& stop, const std::function<void(Sample&)>& complete) {
  for (Sample& sample : std::exchange(dataset.samples, {})) {
    if (stop.stop_requested()) fail(ErrorKind::stopped, "reading it was stopped");
    try {
      complete(sample);
      dataset.samples.push_back(std::move(sample));
    } catch (const std::exception&) {
      dataset.skipped.emplace_back(current_error(sample.picture.string(), ErrorKind::input).what());
    }
  }
}

void read_size(Sample& sample) {
  sample.size = picture_size(MappedFile(File::open(sample.picture, ErrorKind::input)).bytes());
  if (std::min(sample.size.width, sample.size.height) < kShortestSide)
    fail(ErrorKind::input, "a side is under {} pixels", kShortestSide);
}

bool is_description(const fs::path& location) { return is_yaml(location) || is_coco_json(location); }

std::vector<fs::path> pictures_of_split(const fs::path& location, const std::string& split) {
  if (is_coco_json(location)) return split == "train" ? coco_pictures(location) : std::vector<fs::path>();
  if (fs::is_directory(location)) {
    // Pictures of its own make it a plain folder, unless a YAML says otherwise.
    const bool is_plain = has_own_pictures(location);
    const fs::path root = is_plain ? location : dataset_root(location);
    const std::size_t yamls = yamls_in(root).size();
    if (yamls == 1 || (yamls > 1 && !is_plain)) return pictures_of_split(find_yaml(root), split);
    if (is_plain || !fs::is_directory(root / "train")) return {};
    for (const std::string& name : spellings_of(split)) {
      if (fs::is_directory(root / name)) return pictures_in(root / name);
    }
  }
  if (!is_yaml(location)) return {};
  const Value keys = read_yaml_map(location, ErrorKind::input);
  std::vector<fs::path> pictures;
  for (const std::string& key : spellings_of(split)) {
    if (!pictures.empty() || keys.find(key) == nullptr || !has_split(location, keys, *keys.find(key))) continue;
    for (Sample& sample : list_samples(location, keys, key).samples) pictures.push_back(std::move(sample.picture));
  }
  return pictures;
}

Dataset read_dataset(const fs::path& location, const ModelInfo& model, const DatasetOptions& options,
                     const std::stop_token& stop) {
  return concerning(location.string(), ErrorKind::input, [&] {
    if (!fs::exists(location)) refuse_missing(location, ErrorKind::input);
    const std::shared_ptr<TemporaryFolder> unpacked = unpack_if_archive(location);
    Dataset dataset = read_any_form(unpacked ? unpacked->path() : location, model, options, stop);
    dataset.unpacked = unpacked;
    if (dataset.samples.empty() && dataset.skipped.empty())
      fail(ErrorKind::input, "its split '{}' has no picture", options.split);
    if (dataset.samples.empty())
      fail(ErrorKind::input, "none of its {} pictures can be used. The first is {}", dataset.skipped.size(),
           dataset.skipped.front());
    std::ranges::stable_sort(dataset.samples, {},
                             [](const Sample& sample) { return 1.0 * sample.size.height / sample.size.width; });
    return dataset;
  });
}

}  // namespace tercel
