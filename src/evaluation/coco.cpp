#include "evaluation/coco.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "evaluation/class_match.h"
#include "evaluation/coco_shapes.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

Json parse(const fs::path& file) {
  Json json = Json::parse(read_text(file, ErrorKind::input));
  for (const char* key : {"images", "categories"}) {
    if (!json.contains(key) || !json[key].is_array())
      fail(ErrorKind::input, "it has no list of '{}', so it is not a dataset in COCO's form", key);
  }
  return json;
}

/// The text of an id. Any other value could be nested too deeply to be written or compared.
std::string id_at(const Json& entry, const char* key) {
  if (!entry.at(key).is_number() && !entry[key].is_string())
    fail(ErrorKind::input, "an entry's '{}' is no number or text", key);
  return entry[key].dump();
}

fs::path name_of(const Json& image) {
  std::string name = image.at("file_name").get<std::string>();
  std::ranges::replace(name, '\\', '/');
  return name;
}

/// The first place that has the most of the first pictures.
fs::path find_folder(const fs::path& file, const Json& images, std::string_view advice) {
  constexpr std::ptrdiff_t kTried = 20;
  const fs::path home = fs::absolute(file).parent_path();
  const std::string stem = file.stem().string();
  const std::string split = stem.substr(stem.rfind('_') + 1);  // As in instances_val2017.
  std::vector<fs::path> folders;
  for (const fs::path& root : {home, home.parent_path()})
    folders.insert(folders.end(), {root / split, root / "images" / split, root, root / "images", root / "data"});
  const auto count_in = [&](const fs::path& folder) {
    return std::count_if(images.begin(), images.begin() + std::min(kTried, std::ssize(images)),
                         [&](const Json& image) { return FileIdentity::of(folder / name_of(image)).has_value(); });
  };
  fs::path best = std::ranges::max(folders, {}, count_in);
  if (!images.empty() && count_in(best) == 0)
    fail(ErrorKind::input, "its pictures, such as {}, are not beside it; {}", name_of(images[0]).string(), advice);
  return best;
}

std::vector<fs::path> listed_pictures(const Json& images, const fs::path& folder) {
  std::vector<fs::path> pictures;
  pictures.reserve(images.size());
  for (const Json& image : images) pictures.push_back((folder / name_of(image)).lexically_normal());
  return pictures;
}

/// The model's label for each category's id. It is -1 for one that the model lacks.
std::map<std::int64_t, int> match_categories(const Json& categories, const ModelInfo& model,
                                             const DatasetOptions& options) {
  std::map<std::int64_t, std::string> by_id;
  for (const Json& category : categories) {
    if (!category.at("id").is_number_integer()) fail(ErrorKind::input, "a category's id is not an integer");
    if (!by_id.emplace(category["id"], category.at("name")).second)
      fail(ErrorKind::input, "two categories have the id {}", category["id"].dump());
  }
  std::vector<std::string> names;
  names.reserve(by_id.size());
  for (const auto& [id, name] : by_id) names.push_back(name);
  const std::vector<int> labels = options.single_cls
                                      ? std::vector(names.size(), 0)
                                      : match_classes(names, model.names, options.by_name.value_or(true));
  std::map<std::int64_t, int> matched;
  for (const auto& [id, name] : by_id) matched.emplace(id, labels[matched.size()]);
  return matched;
}

/// By their pictures' ids.
std::map<std::string, std::vector<const Json*>> group_annotations(const Json& content) {
  std::map<std::string, std::vector<const Json*>> annotations;
  for (const Json& image : content["images"]) {
    if (!annotations.try_emplace(id_at(image, "id")).second)
      fail(ErrorKind::input, "two pictures have the id {}", image["id"].dump());
  }
  static const Json none = Json::array();
  for (const Json& annotation : content.contains("annotations") ? content["annotations"] : none) {
    const auto found = annotations.find(id_at(annotation, "image_id"));
    if (found == annotations.end())
      fail(ErrorKind::input, "a label is for the picture {}, which it does not list", annotation["image_id"].dump());
    found->second.push_back(&annotation);
  }
  return annotations;
}

Size stated_size(const Json& image) {
  const auto side = [&](const char* key) {
    const double length = image.contains(key) && image[key].is_number() ? image[key].get<double>() : 0;
    return length >= 1 && length <= INT_MAX ? static_cast<int>(length) : 0;
  };
  return {side("width"), side("height")};
}

}  // namespace

bool is_coco_json(const fs::path& location) { return lowercase(location.extension().string()) == ".json"; }

std::vector<fs::path> coco_pictures(const fs::path& json) {
  const Json content = parse(json);
  return listed_pictures(content["images"], find_folder(json, content["images"], "give their folder in its place"));
}

Dataset read_coco(const fs::path& json, const ModelInfo& model, const DatasetOptions& options,
                  const std::stop_token& stop) {
  const Task task = model.head.task;
  if (!finds_objects(task))
    fail(ErrorKind::argument, "COCO's form labels objects, and the model's task is {}", to_string(task));
  const Json content = parse(json);
  const std::map<std::int64_t, int> labels = match_categories(content["categories"], model, options);
  Dataset dataset{.classes = labels.size()};
  for (const auto& [id, label] : labels) {
    if (label >= 0) dataset.categories.emplace(label, id);
  }

  const std::map<std::string, std::vector<const Json*>> annotations = group_annotations(content);
  if (!options.images.empty() && !fs::is_directory(options.images))
    fail(ErrorKind::input, "images={} is not a folder", options.images.string());
  const fs::path folder = options.images.empty() ? find_folder(json, content["images"], "images= names their folder")
                                                 : fs::absolute(options.images);
  std::map<std::string, const Json*> images;  // By their ids' text.
  for (std::size_t i = 0; fs::path& picture : listed_pictures(content["images"], folder)) {
    const Json& image = content["images"][i++];
    images[dataset.samples.emplace_back(Sample{.picture = std::move(picture), .id = image["id"].dump()}).id] = &image;
  }
  complete_samples(dataset, stop, [&](Sample& sample) {
    const Json& image = *images.at(sample.id);
    read_size(sample);
    if (const Size stated = stated_size(image); stated.width > 0 && stated.height > 0 && stated != sample.size) {
      fail(ErrorKind::input, "it is {}x{} when upright, and its labels are for {}x{}", sample.size.width,
           sample.size.height, stated.width, stated.height);
    }
    for (const Json* annotation : annotations.at(sample.id)) {
      const Json& category = annotation->at("category_id");
      const auto found = category.is_number_integer() ? labels.find(category) : labels.end();
      if (found == labels.end())
        fail(ErrorKind::input, "a label has the category {}, which is not listed", id_at(*annotation, "category_id"));
      std::optional<Label> label =
          found->second < 0 ? std::nullopt : read_coco_shape(*annotation, sample.size, model.head);
      if (!label) continue;
      label->label = found->second;
      sample.labels.push_back(*std::move(label));
    }
  });
  return dataset;
}

}  // namespace tercel
