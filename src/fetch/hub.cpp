#include "fetch/hub.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel {
namespace {

constexpr std::string_view kScheme = "hf://";
constexpr std::string_view kDefaultEndpoint = "https://huggingface.co";

/// Names become paths in the cache, so none may lead out of its folder.
bool is_plain_path(std::string_view path) {
  const auto is_plain = [](std::string_view part) { return !part.empty() && part != "." && part != ".."; };
  return std::ranges::all_of(split(path, '/'), is_plain) && printable(path) == path &&
         path.find('\\') == std::string_view::npos;
}

std::string escaped_path(std::string_view path) {
  std::string escaped;
  for (const std::string_view part : split(path, '/')) escaped.append("/").append(url_escaped(part));
  return escaped;
}

/// As a proxy or a hotel's network sends in place of any file. None that Tercel asks for is one.
bool is_web_page(const fs::path& file) {
  const std::string head = lowercase(as_text(File::open(file, ErrorKind::model).head(64)));
  return trim(head).starts_with("<!doctype html") || trim(head).starts_with("<html");
}

std::string read_token() {
  std::string token(trim(environment("HF_TOKEN").value_or("")));
  if (printable(token) != token) fail(ErrorKind::argument, "HF_TOKEN holds a line break or another control character");
  return token;
}

}  // namespace

bool is_hub_location(std::string_view location) { return lowercase(location.substr(0, kScheme.size())) == kScheme; }

HubRepository::HubRepository(std::string_view location, const LoadOptions& options)
    : options_(options),
      endpoint_(environment("HF_ENDPOINT").value_or(std::string(kDefaultEndpoint))),
      token_(read_token()) {
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  std::string_view rest = location.substr(kScheme.size());
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::vector<std::string_view> parts = split(rest, '/');
  const std::vector<std::string_view> name = split(parts.size() < 2 ? "" : parts[1], '@');
  if (name.size() > 2 || !is_plain_path(rest) || !std::ranges::all_of(name, is_plain_path)) {
    fail(ErrorKind::argument, "expected hf://OWNER/NAME, hf://OWNER/NAME/FILE or hf://OWNER/NAME@REVISION/FILE");
  }
  repository_ = fmt::format("{}/{}", parts[0], name[0]);
  if (name.size() == 2) revision_ = name[1];
  if (parts.size() > 2) named_file_ = rest.substr(parts[0].size() + parts[1].size() + 2);
  folder_ = cache_folder(options.cache_folder) / "hub" / repository_ / revision_;
  for (const char* variable : {"TRANSFORMERS_OFFLINE", "HF_HUB_OFFLINE"}) {
    if (is_switched_on(variable)) offline_ = fmt::format("{} asks for offline mode", variable);
  }
}

bool HubRepository::refresh(const std::string& url, const fs::path& copy, const std::string& name) {
  const fs::path file = folder_ / copy;
  const bool is_cached = fs::is_regular_file(file);
  if (!offline_.empty()) return is_cached;

  const fs::path tag = folder_ / "etags" / copy;
  make_folders(folder_);
  Reply reply;
  try {
    reply = request({.url = url,
                     .folder = folder_,
                     .bearer = token_,
                     .etag = is_cached && fs::is_regular_file(tag)
                                 ? std::string(as_text(File::open(tag, ErrorKind::model).head(256)))
                                 : "",
                     .attempts = is_cached ? 1 : kModelAttempts,
                     .name = name,
                     .on_progress = options_.on_download,
                     .stop = options_.stop});
    if (reply.body && is_web_page(reply.body->path())) fail(ErrorKind::model, "the reply is a web page");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::model) throw;
    const bool has_copies = fs::exists(folder_ / "files");
    offline_ = fmt::format("{} cannot be reached ({})", public_name(endpoint_), error.what());
    if (!has_copies) fail(ErrorKind::model, "{}", offline_);
    if (is_cached) warn("{}, so the cache's copy of {} is used", offline_, repository_);
    return is_cached;
  }

  if (reply.status == kNotModified) return is_cached;
  if (!reply.body && reply.status != kNotFound) {
    fail(ErrorKind::model,
         "{} answered with status {}: the repository does not exist, or it is private or gated and {}",
         public_name(endpoint_), reply.status,
         token_.empty() ? "HF_TOKEN is not set" : "HF_TOKEN gives no access to it");
  }
  // The tag goes first and comes last, so that it never vouches for another version of the file.
  if (is_cached) fs::remove(tag);
  if (!reply.body) {
    if (is_cached) fs::remove(file);
    return false;
  }
  make_folders(file.parent_path());
  make_folders(tag.parent_path());
  reply.body->rename(file);
  write_atomically(tag, reply.etag);
  return true;
}

std::optional<fs::path> HubRepository::find(const std::string& file) {
  if (!is_plain_path(file)) fail(ErrorKind::model, "'{}' is not the name of a file in a repository", file);
  const std::string url = fmt::format("{}{}/resolve/{}{}", endpoint_, escaped_path(repository_), url_escaped(revision_),
                                      escaped_path(file));
  const fs::path copy = fs::path("files") / file;
  if (!checked_.contains(file)) checked_[file] = refresh(url, copy, fmt::format("{}/{}", repository_, file));
  return checked_[file] ? std::optional(folder_ / copy) : std::nullopt;
}

std::vector<std::string> HubRepository::list() {
  constexpr std::string_view kListing = "listing.json";
  const std::string url = fmt::format("{}/api/models{}{}", endpoint_, escaped_path(repository_),
                                      revision_ == "main" ? "" : "/revision/" + url_escaped(revision_));
  if (!refresh(url, kListing, fmt::format("the list of files of {}", repository_))) {
    if (!offline_.empty()) fail(ErrorKind::model, "{}", describe_absent(named_file_.empty() ? "it" : named_file_));
    fail(ErrorKind::model, "{} has no such repository{}", public_name(endpoint_),
         named_file_.empty() ? "" : " or file");
  }
  std::vector<std::string> files;
  try {
    const auto listing = nlohmann::json::parse(read_text(folder_ / kListing, ErrorKind::model));
    for (const auto& sibling : listing.at("siblings")) files.push_back(sibling.at("rfilename"));
  } catch (const nlohmann::json::exception&) {
    fail(ErrorKind::model, "{} did not answer with a list of files", public_name(endpoint_));
  }
  return files;
}

std::string HubRepository::describe_absent(const std::string& file) const {
  return offline_.empty() ? fmt::format("the repository has no {}", file)
                          : fmt::format("{} is not in the cache, and {}", file, offline_);
}

}  // namespace tercel
