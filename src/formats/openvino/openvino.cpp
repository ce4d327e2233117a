#include "formats/openvino/openvino.h"

#include "base/error.h"
#include "base/limits.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {

std::optional<fs::path> first_xml(const fs::path& folder) {
  std::optional<fs::path> first;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const bool is_model = path.extension() == ".xml" && !path.filename().string().starts_with('.');
    if (is_model && (!first || path < *first)) first = path;
  }
  return first;
}

bool is_openvino(const ModelSource& source) {
  if (source.is_folder()) return first_xml(source.path()).has_value();
  return source.head().find("<net ") != std::string_view::npos;
}

ModelFile open_openvino(const ModelSource& source, const OpenOptions& /*options*/) {
  ModelFile file{kOpenVinoFormat, source.is_folder() ? first_xml(source.path()).value_or("") : source.path()};
  const fs::path weights = fs::path(file.path).replace_extension(".bin");
  if (!fs::exists(weights)) fail(ErrorKind::model, "its weights, {}, are missing", weights.filename().string());
  file.metadata = read_metadata_file(source.find(kMetadataFile));
  file.is_quantised = ModelSource(file.path).content().find(R"(type="FakeQuantize")") != std::string_view::npos;
  return file;
}

ModelFile hold_openvino(const ModelFile& file) {
  const ModelSource graph(file.path);
  const ModelSource weights(fs::path(file.path).replace_extension(".bin"));
  if (graph.bytes().size() + weights.bytes().size() > limits::kHeldBytes) return file;
  ModelFile copy = copy_of(file.format, graph.content(), file.metadata, weights.content());
  copy.is_quantised = file.is_quantised;
  return copy;
}

std::vector<std::string> openvino_companions(const fs::path& file) {
  return {file.filename().replace_extension(".bin").string(), std::string(kMetadataFile)};
}

}  // namespace tercel
