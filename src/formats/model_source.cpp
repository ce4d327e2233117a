#include "formats/model_source.h"

#include "base/text.h"

namespace tercel {

ModelSource::ModelSource(fs::path path) : path_(std::move(path)) {
  if (!fs::is_directory(path_)) bytes_ = mapped_.emplace(File::open(path_, ErrorKind::model)).bytes();
}

std::string_view ModelSource::content() const { return as_text(bytes_); }

std::string_view ModelSource::head() const {
  constexpr std::size_t kHeadBytes = 256;
  return content().substr(0, kHeadBytes);
}

std::optional<fs::path> ModelSource::find(const fs::path& name) const {
  const fs::path file = (is_folder() ? path_ : path_.parent_path()) / name;
  return !path_.empty() && fs::exists(file) ? std::optional(file) : std::nullopt;
}

}  // namespace tercel
