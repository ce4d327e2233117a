#include "fetch/download.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/environment.h"
#include "base/error.h"
#include "base/handle.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel {
namespace {

// NOLINTBEGIN(google-runtime-int): libcurl's variadic calls take `long`.
constexpr long kMostRedirects = 10;
constexpr std::chrono::milliseconds kFirstPause{250};
constexpr std::size_t kLongestRateWindow = 300;  // Seconds. The Hub counts requests in windows of five minutes.
constexpr std::size_t kLongestStart = 16 << 20;  // Bytes that `is_unwanted` sees.

/// Escapes the spaces that people leave in URLs, as a browser does.
Handle<CURLU, curl_url_cleanup> parse_url(const std::string& url, ErrorKind kind) {
  const std::string lower = lowercase(url);
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) fail(kind, "only http and https URLs are read");
  Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE);
  if (code != CURLUE_OK) fail(kind, "the URL is malformed: {}", curl_url_strerror(code));
  return parsed;
}

/// The seconds until a used-up quota is renewed, from a header such as `RateLimit: "api";r=0;t=55`.
std::optional<std::size_t> seconds_until_renewal(std::string_view rate_limit) {
  std::optional<std::size_t> longest;
  for (const std::string_view quota : split(rate_limit, ',')) {
    std::optional<std::size_t> seconds;
    bool is_used_up = true;
    for (const std::string_view part : split(quota, ';')) {
      const std::string_view parameter = trim(part);
      if (parameter.starts_with("r=")) is_used_up = parameter == "r=0";
      if (parameter.starts_with("t=")) seconds = parse_number<std::size_t>(parameter.substr(2));
    }
    if (is_used_up) longest = std::max(longest, seconds);
  }
  return longest;
}

/// A failure that may not happen again.
class Transient : public Error {
 public:
  Transient(ErrorKind kind, const std::string& message, std::chrono::seconds retry_after = {})
      : Error(kind, message), retry_after_(retry_after) {}

  /// The pause that the server asked for.
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  std::chrono::seconds retry_after_;
};

class Transfer {
 public:
  explicit Transfer(const Download& download)
      : download_(download),
        url_(parse_url(download.url, download.kind)),
        curl_(curl_easy_init()),
        body_(download.folder.empty() ? std::make_unique<TemporaryFile>()
                                      : std::make_unique<TemporaryFile>(download.folder)),
        file_(File::create(body_->path())) {
    if (!curl_) fail(ErrorKind::unavailable, "libcurl did not start");
    if (printable(download.etag) == download.etag && !download.etag.empty()) {
      headers_.reset(curl_slist_append(nullptr, ("If-None-Match: " + download.etag).c_str()));
    }
    configure(curl_.get());
  }

  Reply perform() && {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (code == CURLE_ABORTED_BY_CALLBACK) fail(ErrorKind::stopped, "the download was stopped");
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    const bool lacks_method = download_.is_head && status == kNotImplemented;
    if ((status >= 500 && !lacks_method) || status == 408 || status == 429) refuse_for_now(status);
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR && !is_cut_short_) refuse(code);
    const bool has_body = status / 100 == 2 && !download_.is_head && !is_cut_short_;
    return {is_unchanged() ? kNotModified : static_cast<int>(status), has_body ? std::move(body_) : nullptr,
            responses()};
  }

 private:
  void configure(CURL* curl) {
    const auto patience = static_cast<long>(limits::kStallSeconds.value());
    curl_easy_setopt(curl, CURLOPT_CURLU, url_.get());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, is_secure() ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, download_.is_head ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_NOBODY, download_.is_head ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMostRedirects);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Tercel/" TERCEL_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(limits::kFileBytes.value()));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_tick);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    if (const std::string file = certificates_file(); !file.empty())
      curl_easy_setopt(curl, CURLOPT_CAINFO, file.c_str());
    // Cameras ask for digests, and only a URL that may be one is worth the round trip.
    if (download_.is_unwanted) curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
    if (!download_.bearer.empty() && can_carry_token(download_.url)) add_token(curl);
  }

  bool is_secure() const { return lowercase(download_.url).starts_with("https:"); }

  void add_token(CURL* curl) const {
    if (!is_secure()) {  // A proxy would read it.
      const std::string usual = environment("no_proxy").value_or(environment("NO_PROXY").value_or(""));
      const std::string direct = usual == "*" ? usual : "localhost,127.0.0.0/8,::1," + usual;
      curl_easy_setopt(curl, CURLOPT_NOPROXY, direct.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, download_.bearer.c_str());
  }

  [[noreturn]] void refuse(CURLcode code) const {
    constexpr std::array kMayPass{CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE,
                                  CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
                                  CURLE_SSL_CONNECT_ERROR,    CURLE_HTTP2,           CURLE_HTTP2_STREAM};
    if (code == CURLE_FILESIZE_EXCEEDED) limits::kFileBytes.refuse("the reply");
    if (code == CURLE_UNSUPPORTED_PROTOCOL && is_secure() && !responses().front().header("location").empty())
      fail(download_.kind, "the server redirects from https to an address that is not https");
    if (code == CURLE_SSL_CACERT_BADFILE)
      fail(download_.kind, "the certificates in '{}' cannot be read", certificates_file());
    if (code == CURLE_OPERATION_TIMEDOUT) {
      throw Transient(download_.kind, fmt::format("the server has been silent for {}",
                                                  plural(limits::kStallSeconds.value(), "second")));
    }
    const std::string message = fmt::format("the download failed: {}", curl_easy_strerror(code));
    if (std::ranges::count(kMayPass, code) > 0) throw Transient(download_.kind, message);
    throw Error(download_.kind, message);
  }

  [[noreturn]] void refuse_for_now(long status) const {
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &retry_after);
    const std::optional<std::size_t> renewal =
        status == 429 ? seconds_until_renewal(responses().back().header("ratelimit")) : std::nullopt;
    const std::size_t seconds = std::max<std::size_t>(std::max<curl_off_t>(retry_after, 0), renewal.value_or(0));
    const std::string message =
        fmt::format("the server answered with status {}{}", status,
                    seconds > 0 ? ", and asks for a pause of " + plural(seconds, "second") : "");
    if (seconds > std::max(limits::kStallSeconds.value(), renewal ? kLongestRateWindow : 0))
      throw Error(download_.kind, message);
    throw Transient(download_.kind, message, std::chrono::seconds(seconds));
  }

  std::vector<Response> responses() const {
    long redirects = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    std::vector<Response> all(redirects + 1);
    for (int i = 0; i <= redirects; ++i) {
      const int request = i == redirects ? -1 : i;  // The last, also after a round for a password.
      for (curl_header* header = nullptr;
           (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, request, header)) != nullptr;)
        all[i].headers.emplace(lowercase(header->name), header->value);
    }
    return all;
  }

  /// Not every mirror heeds If-None-Match.
  bool is_unchanged() const { return !download_.etag.empty() && responses().back().header("etag") == download_.etag; }

  /// Shows `is_unwanted` the start each time that it has doubled.
  bool is_unwanted(std::string_view bytes) {
    if (!download_.is_unwanted) {
      if (received_ == 0 && lowercase(responses().back().header("content-type")).starts_with("multipart/"))
        fail(download_.kind, "this is a live stream; a .streams list reads it as one");
      return false;
    }
    if (start_.size() > kLongestStart) return false;
    start_ += bytes;
    if (start_.size() < 2 * shown_) return false;
    shown_ = start_.size();
    return download_.is_unwanted(responses().back(), start_);
  }

  /// False ends the transfer.
  bool receive(std::string_view bytes) {
    is_cut_short_ = (received_ == 0 && is_unchanged()) || is_unwanted(bytes);
    if (is_cut_short_) return false;
    received_ += bytes.size();
    limits::kFileBytes.check(received_, "the reply");
    file_.write(bytes);
    curl_off_t total = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    if (download_.on_progress)
      download_.on_progress({download_.name, received_, static_cast<std::uint64_t>(std::max<curl_off_t>(total, 0))});
    return true;
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t count, void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    try {
      return transfer.receive({data, count}) ? count : 0;
    } catch (...) {
      transfer.failure_ = std::current_exception();
      return 0;
    }
  }

  static int on_tick(void* context, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                     curl_off_t /*sent*/) {
    return static_cast<Transfer*>(context)->download_.stop.stop_requested() ? 1 : 0;
  }

  const Download& download_;
  Handle<CURLU, curl_url_cleanup> url_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<CURL, curl_easy_cleanup> curl_;
  std::unique_ptr<TemporaryFile> body_;
  File file_;
  std::size_t received_ = 0;
  std::string start_;
  std::size_t shown_ = 0;       // The size of `start_` when it was last shown.
  bool is_cut_short_ = false;   // On purpose.
  std::exception_ptr failure_;  // Kept here, since it must not pass through libcurl.
};
// NOLINTEND(google-runtime-int)

void pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  if (stop.stop_requested()) fail(ErrorKind::stopped, "the download was stopped");
}

}  // namespace

std::string Response::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool can_carry_token(const std::string& url) { return lowercase(url).starts_with("https:") || is_on_loopback(url); }

Reply request(const Download& download) {
  for (int attempt = 1;; ++attempt) {
    try {
      return Transfer(download).perform();
    } catch (const Transient& failure) {
      if (attempt >= download.attempts) throw;
      warn("{}: {}; trying again", download.name, failure.what());
      pause(std::max<std::chrono::milliseconds>(kFirstPause * (1 << (attempt - 1)), failure.retry_after()),
            download.stop);
    }
  }
}

std::unique_ptr<TemporaryFile> download(const Download& download) {
  Reply reply = request(download);
  if (reply.status / 100 != 2) fail(download.kind, "the server answered with status {}", reply.status);
  return std::move(reply.body);
}

}  // namespace tercel
