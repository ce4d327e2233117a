#include "base/zip_archive.h"

#include <zip.h>

#include "base/error.h"
#include "base/handle.h"
#include "base/text.h"

namespace tercel {

ZipArchive::ZipArchive(std::span<const std::uint8_t> bytes) {
  zip_error_t error;
  zip_error_init(&error);
  const Handle<zip_error_t, zip_error_fini> release(&error);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  zip_t* opened = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
  if (opened == nullptr) {
    zip_source_free(source);
    if (zip_error_code_zip(&error) == ZIP_ER_NOZIP) {
      fail(ErrorKind::model, "the file is cut short: its zip archive has no end. Copy or download it again");
    }
    fail(ErrorKind::model, "its zip archive is damaged: {}", lowercase(zip_error_strerror(&error)));
  }
  archive_.reset(opened, zip_discard);
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    if (const char* name = zip_get_name(archive_.get(), i, 0)) names.emplace_back(name);
  }
  return names;
}

std::optional<std::size_t> ZipArchive::size(const std::string& name) const {
  zip_stat_t status;
  if (zip_stat(archive_.get(), name.c_str(), 0, &status) != 0) return std::nullopt;
  return status.size;
}

void ZipArchive::read(const std::string& name, std::span<std::uint8_t> out) const {
  const Handle<zip_file_t, zip_fclose> file(zip_fopen(archive_.get(), name.c_str(), 0));
  if (!file) fail(ErrorKind::model, "{} cannot be read: {}", name, lowercase(zip_strerror(archive_.get())));
  std::uint8_t beyond = 0;  // The checksum is compared only by a read that meets the end.
  if (zip_fread(file.get(), out.data(), out.size()) != std::ssize(out) || zip_fread(file.get(), &beyond, 1) != 0) {
    fail(ErrorKind::model, "the file is damaged: {} does not match its size or checksum. Copy or download it again",
         name);
  }
}

std::string ZipArchive::read(const std::string& name, const Limit& limit) const {
  const std::size_t count = size(name).value_or(0);
  limit.check(count, name);
  std::string bytes(count, '\0');
  read(name, {reinterpret_cast<std::uint8_t*>(bytes.data()), count});
  return bytes;
}

}  // namespace tercel
