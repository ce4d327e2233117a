#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {

bool is_rknn(const ModelSource& source) { return source.head().starts_with("RKNN"); }

ModelFile open_rknn(const ModelSource& source, const OpenOptions& /*options*/) {
  constexpr std::size_t kModelSizeAt = 16;
  constexpr std::size_t kHeaderBytes = 64;
  const std::string_view content = source.content();
  if (content.size() < kHeaderBytes || header_number(content, kModelSizeAt) > content.size() - kHeaderBytes) {
    refuse_damaged();
  }
  ModelFile file = copy_of(kRknnFormat, content, read_metadata_file(source.find(kMetadataFile)));
  file.metadata.may_normalise = true;
  return file;
}

}  // namespace tercel
