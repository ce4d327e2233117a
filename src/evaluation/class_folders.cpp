#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "evaluation/splits.h"
#include "formats/synsets.h"
#include "media/glob.h"

namespace tercel {
namespace {

std::vector<fs::path> folders_in(const fs::path& parent) {
  std::vector<fs::path> folders;
  for_each_visible(parent, [&](const fs::directory_entry& entry) {
    if (entry.is_directory()) folders.push_back(entry.path());
  });
  std::ranges::sort(folders);
  return folders;
}

fs::path split_folder(const fs::path& root, const std::string& split) {
  if (!fs::is_directory(root))
    fail(ErrorKind::input, "a classifier's dataset is a folder, with {}/CLASS/ in it", split);
  for (const std::string& name : spellings_of(split)) {
    if (fs::is_directory(root / name)) return fs::absolute(root / name);
  }
  const std::vector<fs::path> folders = folders_in(root);
  if (folders.size() == 1 && !fs::is_symlink(folders.front()) && !folders_in(folders.front()).empty())
    return split_folder(folders.front(), split);  // As archives have it.
  fail(ErrorKind::input, "it has no folder '{}'; split= names another", split);
}

}  // namespace

Dataset read_class_folders(const fs::path& root, const std::string& split, const std::vector<std::string>& names) {
  const std::vector<fs::path> folders = folders_in(split_folder(root, split));
  std::vector<std::string> classes;
  classes.reserve(folders.size());
  for (const fs::path& folder : folders) classes.push_back(folder.filename());
  translate_synsets(classes);
  const bool by_name = std::ranges::find_first_of(classes, names) != classes.end();
  if (!by_name && !classes.empty()) {
    warn("no folder has the name of one of the model's {} classes, so the {} are taken in order: '{}' is '{}'",
         names.size(), classes.size(), classes.front(), names.front());
  }

  Dataset dataset;
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const std::size_t label = by_name ? std::ranges::find(names, classes[i]) - names.begin() : i;
    for (const fs::path& picture : pictures_in(folders[i])) {
      if (label < names.size()) {
        dataset.samples.push_back({.picture = picture, .labels = {{static_cast<int>(label)}}});
      } else {
        dataset.skipped.push_back(fmt::format("{}: the model has no class '{}'", picture.string(), classes[i]));
      }
    }
  }
  return dataset;
}

}  // namespace tercel
