#include <set>
#include <sstream>

#include "base/error.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {
namespace {

constexpr std::string_view kMagic = "7767517";

/// ncnn sizes its tables by the counts in the second line, and does not check the layers against them.
void check_counts(std::string_view text) {
  std::istringstream lines{std::string(text.substr(kMagic.size()))};
  std::int64_t layers = 0;
  std::int64_t blobs = 0;
  if (!(lines >> layers >> blobs) || layers < 1 || blobs < 1 || blobs > std::ssize(text)) refuse_damaged();
  std::set<std::string> made;
  for (std::string line; std::getline(lines >> std::ws, line); --layers) {
    std::istringstream words(line);
    std::string word;
    int inputs = 0;
    int outputs = 0;
    if (!(words >> word >> word >> inputs >> outputs) || inputs < 0 || outputs < 1) refuse_damaged();
    for (int i = 0; i < inputs; ++i) {
      if (!(words >> word) || !made.contains(word)) refuse_damaged();
    }
    for (int i = 0; i < outputs; ++i) {
      if (!(words >> word) || !made.insert(word).second) refuse_damaged();
    }
  }
  if (layers != 0 || std::ssize(made) > blobs) refuse_damaged();
}

}  // namespace

bool is_ncnn(const ModelSource& source) {
  return source.head().starts_with(kMagic) ||
         (source.path().extension() == ".bin" && fs::exists(with_extension(source.path(), ".param")));
}

ModelFile open_ncnn(const ModelSource& source, const OpenOptions& options) {
  const fs::path name = source.path().filename();
  if (name.extension() == ".bin") {
    return open_part(source.path().parent_path(), with_extension(name, ".param"), open_ncnn, options);
  }
  if (!is_ncnn(source)) refuse_damaged();
  check_counts(source.content());
  const std::optional<fs::path> weights = source.find(with_extension(name, ".bin"));
  if (!weights) fail(ErrorKind::model, "its weights, {}, are missing", with_extension(name, ".bin").string());
  const ModelSource numbers(*weights);
  ModelFile file =
      copy_of(kNcnnFormat, source.content(), read_metadata_file(source.find(kMetadataFile)), numbers.content());
  file.interface.input = traced_input(file.metadata);
  file.interface.input.front() = 1;  // ncnn's tensors have no batch axis.
  return file;
}

std::vector<std::string> ncnn_companions(const fs::path& file) {
  return {with_extension(file.filename(), ".bin").string(), std::string(kMetadataFile)};
}

}  // namespace tercel
