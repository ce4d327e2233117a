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

// In a revision's folder of the cache.
constexpr std::string_view kListing = "listing.json";
constexpr std::string_view kFiles = "files";
constexpr std::string_view kTags = "etags";
constexpr std::string_view kCurrent = "current";  // An empty file for each one that was checked since any changed.

constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;
constexpr int kMethodNotAllowed = 405;

/// To a valid token, the Hub does not even admit that another's private repository exists.
bool denies_access(const Reply& reply) {
  return reply.status == kUnauthorized || reply.status == kForbidden ||
         (reply.status == kNotFound && reply.responses.back().header("x-error-code") == "RepoNotFound");
}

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

/// Where `hf auth login` keeps it.
std::optional<fs::path> token_file() {
  if (const auto path = environment("HF_TOKEN_PATH")) return *path;
  if (const auto home = environment("HF_HOME")) return fs::path(*home) / "token";
  const std::optional<fs::path> caches = user_folder("XDG_CACHE_HOME", ".cache");
  return caches ? std::optional(*caches / "huggingface" / "token") : std::nullopt;
}

std::string read_token() {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::optional<std::string> given = environment("HF_TOKEN");
  const std::optional<fs::path> file = given ? std::nullopt : token_file();
  if (file && FileIdentity::of(*file))
    given = concerning(file->string(), ErrorKind::argument, [&] { return read_text(*file, ErrorKind::argument); });
  std::string token(trim(given.value_or("")));
  if (printable(token) != token) {
    fail(ErrorKind::argument, "{} holds a line break or another control character", file ? file->string() : "HF_TOKEN");
  }
  return token;
}

/// Takes a revision's further parts from the start of `file`, as in "refs/pr/3", and undoes "%2F".
std::string whole_revision(std::string revision, std::string& file) {
  if (const std::vector<std::string_view> parts = split(file, '/');
      revision == "refs" && parts.size() >= 2 && is_one_of(parts[0], {"pr", "convert"})) {
    revision = fmt::format("refs/{}/{}", parts[0], parts[1]);
    file.erase(0, parts[0].size() + parts[1].size() + 2);
  }
  return url_unescaped(revision);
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
  if (constexpr std::string_view kType = "models/"; rest.starts_with(kType) && std::ranges::count(rest, '/') >= 2)
    rest.remove_prefix(kType.size());
  const std::vector<std::string_view> parts = split(rest, '/');
  const std::vector<std::string_view> name = split(parts.size() < 2 ? "" : parts[1], '@');
  if (name.size() > 2 || !is_plain_path(rest) || !std::ranges::all_of(name, is_plain_path)) {
    fail(ErrorKind::argument, "expected hf://OWNER/NAME, hf://OWNER/NAME/FILE or hf://OWNER/NAME@REVISION/FILE");
  }
  repository_ = fmt::format("{}/{}", parts[0], name[0]);
  if (parts.size() > 2) named_file_ = rest.substr(parts[0].size() + parts[1].size() + 2);
  if (name.size() == 2) revision_ = whole_revision(std::string(name[1]), named_file_);
  folder_ = cache_folder(options.cache_folder) / "hub" / repository_ / url_escaped(revision_);
  for (const char* variable : {"YOLO_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_OFFLINE"}) {
    if (is_switched_on(variable)) offline_ = fmt::format("{} asks for offline mode", variable);
  }
}

std::string HubRepository::url_of(const Item& item) const {
  const std::string revision = commit_.empty() ? url_escaped(revision_) : commit_;
  const std::string repository = escaped_path(repository_);
  if (!item.file.empty())
    return fmt::format("{}{}/resolve/{}{}", endpoint_, repository, revision, escaped_path(item.file));
  return fmt::format("{}/api/models{}{}", endpoint_, repository, revision == "main" ? "" : "/revision/" + revision);
}

Reply HubRepository::send(Download download) {
  download.bearer = is_token_rejected_ ? "" : token_;
  Reply reply = request(download);
  if (reply.status != kUnauthorized || download.bearer.empty() || !can_carry_token(endpoint_)) return reply;
  is_token_rejected_ = true;  // A login that has expired must not block a public model.
  download.bearer.clear();
  return request(download);
}

HubRepository::Answer HubRepository::ask(const Item& item) {
  const bool is_cached = fs::is_regular_file(folder_ / item.copy);
  const fs::path tag_file = folder_ / kTags / item.copy;
  const bool has_tag = is_cached && fs::is_regular_file(tag_file);
  const std::string tag = has_tag ? std::string(as_text(File::open(tag_file, ErrorKind::model).head(256))) : "";
  Download download{.url = url_of(item),
                    .folder = folder_,
                    .attempts = is_cached ? 1 : kModelAttempts,
                    .name = item.file.empty() ? "the list of files of " + repository_ : repository_ + '/' + item.file,
                    .on_progress = options_.on_download,
                    .stop = options_.stop};
  Answer answer;
  const auto learn_from = [&](bool is_head) {
    download.url = url_of(item);
    download.is_head = is_head;
    answer.reply = send(download);
    answer.version.learn(answer.reply);
    if (commit_.empty()) commit_ = answer.version.commit;
    return answer.reply.status;
  };

  // Some mirrors name the version only in answer to HEAD.
  if (takes_head_ && !item.file.empty()) {
    download.follows_redirects = false;  // The Hub's own redirect to its storage says all.
    const int status = learn_from(true);
    download.follows_redirects = true;
    takes_head_ = status != kMethodNotAllowed && status != kNotImplemented;
    if (takes_head_ && status >= 400) return answer;
    if (status / 100 == 3 && answer.version.tag.empty()) learn_from(true);
    if (!tag.empty() && answer.version.tag == tag) return {{kNotModified}};
  }
  if (answer.version.tag.empty()) download.etag = tag;
  learn_from(false);
  if (answer.reply.body && is_web_page(answer.reply.body->path())) fail(ErrorKind::model, "the reply is a web page");
  return answer;
}

void HubRepository::refuse_access(int status) const {
  std::string_view cause = "the token gives no access to it";
  if (is_token_rejected_) cause = "the token is wrong or has expired";
  if (!can_carry_token(endpoint_)) cause = "a token is sent only over https";
  if (token_.empty()) cause = "HF_TOKEN is not set";
  fail(ErrorKind::model, "{} answered with status {}: the repository does not exist, or it is private or gated and {}",
       public_name(endpoint_), status, cause);
}

bool HubRepository::is_usable_offline(const fs::path& copy) const {
  return fs::is_regular_file(folder_ / copy) && (copy == kListing || fs::exists(folder_ / kCurrent / copy));
}

void HubRepository::mark_current(const fs::path& copy) const {
  const fs::path marker = folder_ / kCurrent / copy;
  if (fs::exists(marker)) return;
  make_folders(marker.parent_path());
  write_atomically(marker, "");
}

void HubRepository::store(const fs::path& copy, const Answer& answer) {
  const Reply& reply = answer.reply;
  if (reply.body && !answer.version.describes(reply.body->path()))
    fail(ErrorKind::model, "what came for {} does not have the digest that the Hub states", copy.filename().string());
  const fs::path file = folder_ / copy;
  const fs::path tag = folder_ / kTags / copy;
  if (copy != kListing && fs::is_regular_file(file)) {  // The others may now be of an older commit than this one.
    fs::remove_all(folder_ / kCurrent);
    for (const auto& [other, is_there] : checked_) {
      if (is_there) mark_current(fs::path(kFiles) / other);
    }
  }
  // The tag goes first and comes last, so that it never vouches for another version of the file.
  std::error_code absent;
  fs::remove(tag, absent);
  if (!reply.body) {
    if (fs::is_regular_file(file)) fs::remove(file);
    return;
  }
  make_folders(file.parent_path());
  make_folders(tag.parent_path());
  reply.body->rename(file);
  write_atomically(tag, answer.version.tag);
}

bool HubRepository::refresh(const Item& item) {
  const fs::path& copy = item.copy;
  if (!offline_.empty()) return is_usable_offline(copy);
  make_folders(folder_);
  Answer answer;
  const Reply& reply = answer.reply;
  try {
    answer = ask(item);
    // Only the Hub's own word removes a copy, and not the 404 of a proxy.
    const bool is_understood =
        reply.body || reply.status == kNotModified || denies_access(reply) ||
        is_one_of(reply.responses.back().header("x-error-code"), {"EntryNotFound", "RevisionNotFound"});
    if (!is_understood && (reply.status != kNotFound || fs::is_regular_file(folder_ / copy)))
      fail(ErrorKind::model, "it answered with status {}", reply.status);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::model) throw;
    offline_ = fmt::format("{} cannot be reached ({})", public_name(endpoint_), error.what());
    if (!fs::exists(folder_ / kFiles)) fail(ErrorKind::model, "{}", offline_);
    if (!is_usable_offline(copy)) return false;
    warn("{}, so the cache's copy of {} is used", offline_, repository_);
    return true;
  }

  if (denies_access(reply)) refuse_access(reply.status);
  if (reply.status != kNotModified) store(copy, answer);
  if (!fs::is_regular_file(folder_ / copy)) return false;
  mark_current(copy);
  return true;
}

std::optional<fs::path> HubRepository::find(const std::string& file) {
  if (!is_plain_path(file)) fail(ErrorKind::model, "'{}' is not the name of a file in a repository", file);
  const fs::path copy = fs::path(kFiles) / file;
  if (!checked_.contains(file)) checked_.emplace(file, refresh({file, copy}));
  return checked_[file] ? std::optional(folder_ / copy) : std::nullopt;
}

std::vector<std::string> HubRepository::list() {
  if (!refresh({"", kListing})) {
    if (!offline_.empty()) fail(ErrorKind::model, "{}", describe_absent(named_file_.empty() ? "it" : named_file_));
    fail(ErrorKind::model, "{} has no such repository{}", public_name(endpoint_),
         named_file_.empty() ? "" : " or file");
  }
  std::vector<std::string> files;
  try {
    const auto listing = nlohmann::json::parse(read_text(folder_ / kListing, ErrorKind::model));
    for (const auto& sibling : listing.at("siblings")) files.push_back(sibling.at("rfilename"));
    const nlohmann::json commit = listing.value("sha", nlohmann::json());
    if (commit_.empty() && commit.is_string() && is_commit(commit.get<std::string>())) commit_ = commit;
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
