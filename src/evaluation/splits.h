#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evaluation/dataset.h"
#include "values/value.h"

// Where a dataset's files are.

namespace tercel {

/// The names under which a split may be kept.
std::vector<std::string> spellings_of(const std::string& split);

/// All that lie below it, sorted.
std::vector<fs::path> pictures_in(const fs::path& folder);
/// Not counting those of its subfolders.
bool has_own_pictures(const fs::path& folder);

/// The folders and lists that a YAML's `value` for a split names.
std::vector<fs::path> locate_split(const fs::path& yaml, const Value& keys, const Value& value);
/// Whether they are all there.
bool has_split(const fs::path& yaml, const Value& keys, const Value& value);
/// Those of a folder or a list. One that a list names is taken even if it is missing.
std::vector<fs::path> pictures_of(const fs::path& part);

/// The picture's path with `folder` in place of its last "images", and with that suffix.
fs::path beside(const fs::path& picture, const fs::path& folder, std::string_view suffix);

bool is_yaml(const fs::path& file);
/// Their names, sorted.
std::vector<std::string> yamls_in(const fs::path& folder);
/// The folder, or if it has no YAML its only subfolder, as archives have it.
fs::path dataset_root(const fs::path& folder);
/// The one YAML there.
fs::path find_yaml(const fs::path& folder);

/// Null unless it is a zip archive.
std::shared_ptr<TemporaryFolder> unpack_if_archive(const fs::path& location);

/// A classifier's pictures, from ROOT/SPLIT/CLASS/. Their sizes are still to be read.
Dataset read_class_folders(const fs::path& root, const std::string& split, const std::vector<std::string>& names);

}  // namespace tercel
