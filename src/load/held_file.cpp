#include "load/held_file.h"

#include "backends/registry.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/hub.h"
#include "fetch/official.h"
#include "fetch/url.h"
#include "formats/metadata.h"
#include "formats/timm/timm.h"
#include "formats/transformers/transformers.h"

namespace tercel {
namespace {

/// The model's own file within a repository. The list of files is asked for only if guessing fails.
std::string find_main_file(HubRepository& repository) {
  const std::string& named = repository.named_file();
  if (named.empty()) {
    std::string config(kTransformersConfig);
    const std::optional<fs::path> copy = repository.find(config);
    if (copy && (is_importable_config(*copy) || is_timm_config(*copy)) &&
        repository.find(std::string(kTransformersWeights)))
      return config;
    return choose_model(repository.list());
  }
  if (repository.find(named)) return named;

  const std::vector<std::string> all = repository.list();
  std::vector<std::string> inside = all;
  std::erase_if(inside, [&](const std::string& file) { return !file.starts_with(named + '/'); });
  if (inside.empty()) fail(ErrorKind::model, "{}.{}", repository.describe_absent(named), did_you_mean(named, all));
  return choose_model(inside);
}

fs::path fetch_from_hub(std::string_view location, const LoadOptions& options) {
  HubRepository repository(location, options);
  const std::string name = find_main_file(repository);
  std::optional<fs::path> file = repository.find(name);
  if (!file) fail(ErrorKind::model, "{}", repository.describe_absent(name));
  // Some are optional. The format says which of the others is missing when it is opened.
  for (const std::string& companion : companions_of(*file))
    repository.find((fs::path(name).parent_path() / companion).lexically_normal().generic_string());
  return *std::move(file);
}

/// A server's model is at /NAME or /NAME/VERSION. Over HTTP, a file to download may be there too.
std::optional<ModelFile> find_on_server(const std::string& url) {
  const bool is_grpc = lowercase(url).starts_with("grpc");
  if (!is_url(url) || (!is_grpc && has_model_suffix(file_name_of(url)))) return std::nullopt;
  const std::optional<std::string> text = named_backend("triton").load().metadata(url);
  if (!text) return std::nullopt;
  ModelFile file{kTritonFormat, url, {}, text->empty() ? Metadata() : parse_metadata(*text, parse_literal)};
  identify_family(file);
  return file;
}

OpenOptions open_options(const LoadOptions& options, bool keeps_checkpoint = false) {
  return {options.nms == false, options.task == Task::ocr, keeps_checkpoint};
}

/// As bytes, so that it cannot name other files in the temporary folder as its weights.
ModelFile open_download(const std::shared_ptr<const MappedFile>& download, const OpenOptions& options) {
  ModelFile file = open_model(download->bytes(), options).held();
  if (!file.is_held()) file.owner = download;
  return file;
}

std::string stamps_of(const std::set<fs::path>& files) {
  std::string stamps;
  std::error_code absent;
  for (const fs::path& file : files) {
    stamps += fmt::format("{} {};", fs::file_size(file, absent),
                          fs::last_write_time(file, absent).time_since_epoch().count());
  }
  return stamps;
}

}  // namespace

HeldFile::HeldFile(fs::path location, const LoadOptions& options, bool keeps_checkpoint)
    : location_(std::move(location)), opened_with_(open_options(options, keeps_checkpoint)) {
  concerning(name(), ErrorKind::model, [&] { read(options); });
}

HeldFile::HeldFile(std::span<const std::uint8_t> bytes, const LoadOptions& options)
    : location_("the model in memory"), opened_with_(open_options(options, true)), may_cache_(false) {
  concerning(name(), ErrorKind::model, [&] {
    file_ = open_model(bytes, opened_with_).held();
    if (file_.is_held()) return;
    const auto copy = std::make_shared<const std::string>(as_text(bytes));
    file_ = open_model(as_bytes(*copy), opened_with_);
    file_.owner = copy;
  });
}

void HeldFile::read(const LoadOptions& options) {
  const std::string text = location_.string();
  if (is_hub_location(text)) {
    path_ = fetch_from_hub(text, options);
  } else if (std::optional<ModelFile> served = find_on_server(text)) {
    file_ = *std::move(served);
    return;
  } else if (is_url(text)) {
    const auto temporary = download({.url = text,
                                     .attempts = kModelAttempts,
                                     .name = file_name_of(text),
                                     .on_progress = options.on_download,
                                     .stop = options.stop});
    download_ = std::make_shared<MappedFile>(File::open(temporary->path(), ErrorKind::model));
    file_ = open_download(download_, opened_with_);
    return;
  } else {
    path_ = fs::exists(location_) ? location_ : find_official_weights(location_, options).value_or(location_);
  }
  if (!path_.empty()) path_ = fs::absolute(path_);  // The working folder may change before it is compiled.
  file_ = open_model(path_, opened_with_).held();
  files_ = files_of_model(path_);
  stamps_ = stamps_of(files_);
}

std::string HeldFile::name() const { return public_name(location_.string()); }

std::uintmax_t HeldFile::bytes() const {
  std::uintmax_t sum = download_ ? download_->bytes().size() : 0;
  for (const fs::path& file : files_) sum += fs::exists(file) ? fs::file_size(file) : 0;
  return sum;
}

ModelFile HeldFile::as(const LoadOptions& options) const {
  const OpenOptions wanted = open_options(options, opened_with_.keeps_checkpoint);
  const bool is_checkpoint = !file_.layers.empty();
  if (is_checkpoint ? wanted.nms_free == opened_with_.nms_free : wanted.is_for_ocr == opened_with_.is_for_ocr)
    return file_;
  if (file_.checkpoint) return open_model(as_bytes(*file_.checkpoint), wanted);
  if (download_) return open_download(download_, wanted);
  require_unchanged();
  return path_.empty() ? file_ : open_model(path_, wanted).held();
}

bool HeldFile::has_changed() const { return stamps_of(files_) != stamps_; }

void HeldFile::require_unchanged() const {
  if (has_changed())
    fail(ErrorKind::model, "its file has changed since it was opened, and this needs the file. Open the model again");
}

const std::string& HeldFile::fingerprint() const {
  const std::scoped_lock lock(mutex_);
  if (!fingerprint_.empty()) return fingerprint_;
  concerning(name(), ErrorKind::model, [&] {
    require_unchanged();
    if (download_) fingerprint_ = tercel::fingerprint({tercel::fingerprint({as_text(download_->bytes())})});
    if (!files_.empty()) fingerprint_ = fingerprint_of_files(files_);
  });
  return fingerprint_;
}

std::string fingerprint_of_files(const std::set<fs::path>& files) {
  std::multiset<std::string> parts;
  for (const fs::path& file : files)
    parts.insert(fingerprint({as_text(MappedFile(File::open(file, ErrorKind::model)).bytes())}));
  return fingerprint({fmt::format("{}", fmt::join(parts, ""))});
}

}  // namespace tercel
