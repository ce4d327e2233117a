#include "formats/openvino/openvino.h"

#include <algorithm>

#include "base/error.h"
#include "formats/metadata.h"

namespace tercel {
namespace {

/// By name. Hidden files, such as the "._model.xml" that macOS adds to archives, do not count.
std::optional<fs::path> first_xml(const fs::path& folder) {
  std::optional<fs::path> first;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const bool is_model = path.extension() == ".xml" && !path.filename().string().starts_with('.');
    if (is_model && (!first || path < *first)) first = path;
  }
  return first;
}

}  // namespace

bool is_openvino(const fs::path& path, std::string_view head) {
  if (fs::is_directory(path)) return first_xml(path).has_value();
  return head.find("<net ") != std::string_view::npos;
}

ModelFile open_openvino(const fs::path& path) {
  ModelFile file{kOpenVinoFormat, fs::is_directory(path) ? first_xml(path).value_or(path) : path};
  const fs::path weights = fs::path(file.path).replace_extension(".bin");
  if (!fs::exists(weights)) fail(ErrorKind::model, "its weights, {}, are missing", weights.filename().string());

  const fs::path yaml = file.path.parent_path() / "metadata.yaml";
  if (fs::exists(yaml)) {
    file.metadata = read_metadata(
        concerning("metadata.yaml", ErrorKind::model, [&] { return read_yaml_map(yaml, ErrorKind::model); }));
  }
  return file;
}

}  // namespace tercel
