#include "pipeline/locate.h"

#include "backends/registry.h"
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

}  // namespace

LocatedModel locate_model(const fs::path& location, const LoadOptions& options) {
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
    return {open_model(mapped->bytes(), open_options(options)), {}, std::move(mapped)};
  } else if (!fs::exists(path)) {
    path = find_official_weights(path, options).value_or(path);
  }
  return {open_model(path, open_options(options)), path};
}

}  // namespace tercel
