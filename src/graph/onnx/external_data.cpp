#include "graph/onnx/external_data.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "graph/constant.h"

namespace tercel {
namespace {

std::optional<std::string> property(const Constant& constant, std::string_view key) {
  const auto found = std::ranges::find(constant.external, key, &Properties::value_type::first);
  return found == constant.external.end() ? std::nullopt : std::optional(found->second);
}

bool stays_inside(const fs::path& relative) {
  const fs::path normal = relative.lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != ".." &&
         normal.string().find('\0') == std::string::npos;
}

[[noreturn]] void refuse_location(const Constant& constant, const std::string& location) {
  fail(ErrorKind::model, "the data of '{}' is at '{}', which is not inside the model's folder", constant.name,
       location);
}

}  // namespace

fs::path external_location(const Constant& constant) {
  std::string location = property(constant, "location").value_or("");
  if (!stays_inside(location) || location.find(kAddressMarker) != std::string::npos)
    refuse_location(constant, location);
  // The runtimes take the last, which would go unchecked.
  if (std::ranges::count(constant.external, "location", &Properties::value_type::first) > 1)
    fail(ErrorKind::model, "the data of '{}' has more than one location", constant.name);
  return location;
}

std::optional<Constant> ExternalFiles::load(const Constant& constant) {
  const fs::path location = external_location(constant);
  if (!folder_) return std::nullopt;
  const auto [entry, is_new] = files_.try_emplace(location);
  if (is_new && fs::exists(*folder_ / location)) {
    const fs::path real = fs::canonical(*folder_ / location);
    const auto is_in = [&](const fs::path& folder) { return stays_inside(real.lexically_relative(folder)); };
    if (!is_in(fs::canonical(*folder_)) && !is_in(real_folder_)) refuse_location(constant, real.string());
    entry->second = concerning(location.string(), ErrorKind::model,
                               [&] { return std::make_shared<MappedFile>(File::open(real, ErrorKind::model)); });
  }
  if (!entry->second) return std::nullopt;

  const std::string_view all = as_text(entry->second->bytes());
  const std::size_t offset =
      parse_number<std::size_t>(property(constant, "offset").value_or("0")).value_or(all.size() + 1);
  const std::optional<std::string> stated = property(constant, "length");
  const std::size_t length = stated ? parse_number<std::size_t>(*stated).value_or(all.size() + 1) : all.size() - offset;
  if (offset > all.size() || length > all.size() - offset) {
    fail(ErrorKind::model, "the data of '{}' lies past the end of {}, which has {} bytes", constant.name,
         location.string(), all.size());
  }
  return with_bytes(constant, all.substr(offset, length), entry->second);
}

ExternalData::ExternalData(GraphModel& model, fs::path target) : model_(model), target_(std::move(target)) {
  for_each_constant(model_, [&](const Constant& constant) {
    if (constant.external.empty() || !model_.folder) return;
    if (const auto identity = FileIdentity::of(*model_.folder / external_location(constant)))
      sources_.insert(*identity);
  });
  if (const auto identity = FileIdentity::of(target_); identity && sources_.contains(*identity)) {
    fail(ErrorKind::output, "that file holds the model's weights, and will not be overwritten");
  }
}

bool ExternalData::is_reachable() const {
  return !model_.folder || FileIdentity::of(*model_.folder) == FileIdentity::of(target_.parent_path());
}

void ExternalData::bring_inside() {
  ExternalFiles files(model_);
  for_each_constant(model_, [&](Constant& constant) {
    if (!constant.external.empty()) constant = files.load(constant).value_or(constant);
  });
}

void ExternalData::move_outside(const ExternalDataOptions& options) {
  constexpr std::size_t kPage = 4096;  // A runtime can map what starts on one.
  const std::string stem = target_.filename().string();
  const fs::path given = options.location;
  const std::string shared = given.has_filename() && given.filename() != "."
                                 ? options.location
                                 : (given / (stem + ".data")).lexically_normal().string();
  if (!stays_inside(shared))
    fail(ErrorKind::argument, "external data must be inside the model's folder, and '{}' is not", shared);

  std::optional<File> out;
  std::size_t offset = 0;
  std::string location;
  for_each_constant(model_, [&](Constant& constant) {
    const std::optional<std::string_view> bytes = raw_bytes(constant);
    if (!bytes || bytes->size() < options.threshold) return;
    if (!out || !options.one_file) {
      location = options.one_file ? shared : fmt::format("{}.{}.data", stem, written_.size());
      const fs::path file = (target_.parent_path() / location).lexically_normal();
      const std::optional<FileIdentity> identity = FileIdentity::of(file);
      if (file == target_.lexically_normal() || (identity && sources_.contains(*identity))) {
        fail(ErrorKind::output, "{} is the model or holds its weights, and will not be overwritten", location);
      }
      fs::create_directories(file.parent_path());
      out.emplace(File::create((written_[file] = std::make_unique<TemporaryFile>(file.parent_path()))->path()));
      offset = 0;
    }
    const std::string padding(bytes->size() < kPage ? 0 : (kPage - offset % kPage) % kPage, '\0');
    out->write(padding);
    out->write(*bytes);
    offset += padding.size();
    const Properties external{
        {"location", location}, {"offset", std::to_string(offset)}, {"length", std::to_string(bytes->size())}};
    offset += bytes->size();
    constant = without_bytes(std::move(constant));
    constant.external = external;
  });
}

void ExternalData::commit() {
  for (const auto& [file, partial] : written_) partial->rename(file);
}

}  // namespace tercel
