#include "base/limits.h"
#include "base/zip_archive.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {
namespace {

/// The entry of this name in the archive's one root folder, which has any name.
std::optional<std::string> find_entry(const ZipArchive& archive, std::string_view name) {
  for (const std::string& entry : archive.names()) {
    if (entry.substr(entry.find('/') + 1) == name) return entry;
  }
  return std::nullopt;
}

}  // namespace

// A checkpoint is the same kind of archive, without this entry.
bool is_torchscript(const ModelSource& source) {
  return source.head().starts_with("PK\x03\x04") && find_entry(ZipArchive(source.bytes()), "constants.pkl");
}

ModelFile open_torchscript(const ModelSource& source, const OpenOptions& /*options*/) {
  const ZipArchive archive(source.bytes());
  const std::optional<std::string> config = find_entry(archive, "extra/config.txt");
  const std::string text = config ? archive.read(*config, limits::kUnpackedBytes) : "";
  ModelFile file = copy_of(kTorchScriptFormat, source.content(),
                           text.starts_with('{') ? parse_metadata(text, parse_json) : Metadata());
  file.interface.input = traced_input(file.metadata);
  return file;
}

}  // namespace tercel
