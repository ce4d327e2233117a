#include "formats/openvino/openvino.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "formats/metadata.h"

namespace tercel {

std::optional<fs::path> first_xml(const fs::path& folder) {
  std::optional<fs::path> first;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const bool is_model = path.extension() == ".xml" && !path.filename().string().starts_with('.');
    if (is_model && (!first || path < *first)) first = path;
  }
  return first;
}

bool is_openvino(const fs::path& path, std::string_view head) {
  if (fs::is_directory(path)) return first_xml(path).has_value();
  return head.find("<net ") != std::string_view::npos;
}

ModelFile open_openvino(const fs::path& path, const OpenOptions& /*options*/) {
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

ModelFile hold_openvino(const ModelFile& file) {
  const File graph = File::open(file.path, ErrorKind::model);
  const File weights = File::open(fs::path(file.path).replace_extension(".bin"), ErrorKind::model);
  if (graph.size() + weights.size() > limits::kHeldBytes) return file;
  const auto both = std::make_shared<std::array<std::vector<std::uint8_t>, 2>>(
      std::array{graph.read(limits::kHeldBytes), weights.read(limits::kHeldBytes)});
  return {.format = file.format, .bytes = (*both)[0], .metadata = file.metadata, .weights = (*both)[1], .owner = both};
}

std::vector<std::string> openvino_companions(const fs::path& file) {
  return {file.filename().replace_extension(".bin").string(), "metadata.yaml"};
}

}  // namespace tercel
