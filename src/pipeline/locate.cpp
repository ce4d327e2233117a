#include "pipeline/locate.h"

#include "backends/registry.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/hub.h"
#include "fetch/official.h"
#include "fetch/url.h"
#include "formats/metadata.h"
#include "formats/transformers/transformers.h"

namespace tercel {
namespace {

/// The model's own file within a repository. The list of files is asked for only if guessing fails.
std::string find_main_file(HubRepository& repository) {
  const std::string& named = repository.named_file();
  if (named.empty()) {
    std::string config(kTransformersConfig);
    const std::optional<fs::path> copy = repository.find(config);
    if (copy && is_importable_config(*copy) && repository.find(std::string(kTransformersWeights))) return config;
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
  return ModelFile{kTritonFormat, url, {}, text->empty() ? Metadata() : parse_metadata(*text, parse_literal)};
}

std::set<fs::path> files_in_model_folder(const fs::path& folder) {
  constexpr int kDeepest = 3;  // Where a Core ML package has its weights.
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    const fs::path& path = entry->path();
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
    const bool is_part = has_model_suffix(path) ||
                         is_one_of(path.extension().string(), ".bin .data .json .pdiparams .safetensors .yaml .yml");
    if (is_part && entry->is_regular_file()) files.insert(path);
  }
  return files;
}

}  // namespace

LocatedModel locate_model(const fs::path& location, const LoadOptions& options) {
  return locate_with(location, options, open_options(options));
}

LocatedModel locate_with(const fs::path& location, const LoadOptions& options, const OpenOptions& opening) {
  const std::string text = location.string();
  fs::path path = location;
  if (is_hub_location(text)) {
    path = fetch_from_hub(text, options);
  } else if (std::optional<ModelFile> served = find_on_server(text)) {
    return {*std::move(served)};
  } else if (is_url(text)) {
    const auto temporary = download({.url = text,
                                     .attempts = kModelAttempts,
                                     .name = file_name_of(text),
                                     .on_progress = options.on_download,
                                     .stop = options.stop});
    // Given as bytes, so that it cannot name other files in the temporary folder as its weights.
    auto mapped = std::make_shared<MappedFile>(File::open(temporary->path(), ErrorKind::model));
    return {open_model(mapped->bytes(), opening), {}, std::move(mapped)};
  } else if (!fs::exists(path)) {
    path = find_official_weights(path, options).value_or(path);
  }
  return {open_model(path, opening), path};
}

std::set<fs::path> files_of_model(const fs::path& path) {
  if (fs::is_directory(path)) return files_in_model_folder(path);
  std::set<fs::path> files{path};
  for (const std::string& name : companions_of(path)) {
    if (fs::is_regular_file(path.parent_path() / name)) files.insert(path.parent_path() / name);
  }
  return files;
}

std::string fingerprint_of_files(const std::set<fs::path>& files) {
  std::multiset<std::string> parts;
  for (const fs::path& file : files)
    parts.insert(fingerprint({as_text(MappedFile(File::open(file, ErrorKind::model)).bytes())}));
  return fingerprint({fmt::format("{}", fmt::join(parts, ""))});
}

std::string fingerprint_of(const LocatedModel& model) {
  if (!model.fingerprint.empty()) return model.fingerprint;
  if (model.download) return fingerprint({fingerprint({as_text(model.download->bytes())})});
  return model.local_path.empty() ? "" : fingerprint_of_files(files_of_model(model.local_path));
}

void refuse_changed_model() {
  fail(ErrorKind::model, "its file has changed since it was opened, and this needs the file. Open the model again");
}

}  // namespace tercel
