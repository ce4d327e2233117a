#include "fetch/download.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/handle.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"

namespace tercel {
namespace {

// NOLINTBEGIN(google-runtime-int): libcurl's variadic calls take `long`.
constexpr long kMostRedirects = 10;
constexpr std::chrono::milliseconds kFirstPause{250};

/// Escapes the spaces that people leave in URLs, as a browser does.
Handle<CURLU, curl_url_cleanup> parse_url(const std::string& url, ErrorKind kind) {
  const std::string lower = lowercase(url);
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) fail(kind, "only http and https URLs are read");
  Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE);
  if (code != CURLUE_OK) fail(kind, "the URL is malformed: {}", curl_url_strerror(code));
  return parsed;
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
    if (is_unchanged_) return {kNotModified};
    if (code == CURLE_ABORTED_BY_CALLBACK) fail(ErrorKind::stopped, "the download was stopped");
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status >= 500 || status == 408 || status == 429) refuse_for_now(status);
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR) refuse(code);
    return {static_cast<int>(status), status / 100 == 2 ? std::move(body_) : nullptr, header("ETag"),
            header("X-Error-Code")};
  }

 private:
  void configure(CURL* curl) {
    const auto patience = static_cast<long>(limits::kStallSeconds.value());
    curl_easy_setopt(curl, CURLOPT_CURLU, url_.get());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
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
    if (download_.bearer.empty()) return;
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, download_.bearer.c_str());
  }

  [[noreturn]] void refuse(CURLcode code) const {
    constexpr std::array kMayPass{CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE,
                                  CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
                                  CURLE_SSL_CONNECT_ERROR,    CURLE_HTTP2,           CURLE_HTTP2_STREAM};
    if (code == CURLE_FILESIZE_EXCEEDED) limits::kFileBytes.refuse("the reply");
    if (code == CURLE_OPERATION_TIMEDOUT) {
      throw Transient(download_.kind, fmt::format("the server has been silent for {}",
                                                  plural(limits::kStallSeconds.value(), "second")));
    }
    const std::string message = fmt::format("the download failed: {}", curl_easy_strerror(code));
    if (std::ranges::count(kMayPass, code) > 0) throw Transient(download_.kind, message);
    throw Error(download_.kind, message);
  }

  [[noreturn]] void refuse_for_now(long status) const {
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &seconds);
    const std::string message = fmt::format("the server answered with status {}", status);
    if (std::cmp_greater(seconds, limits::kStallSeconds.value())) {
      fail(download_.kind, "{}, and asks for a pause of {} seconds", message, seconds);
    }
    throw Transient(download_.kind, message, std::chrono::seconds(seconds));
  }

  std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

  /// False ends the transfer.
  bool receive(std::string_view bytes) {
    if (received_ == 0) {
      is_unchanged_ =
          !download_.etag.empty() && header("ETag") == download_.etag;  // Not every mirror heeds If-None-Match.
      if (is_unchanged_) return false;
      const char* type = nullptr;
      curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_TYPE, &type);
      if (type != nullptr && lowercase(type).starts_with("multipart/")) {
        fail(download_.kind, "this is a live stream; a .streams list reads it as one");
      }
    }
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
  bool is_unchanged_ = false;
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
  if (!reply.body) fail(download.kind, "the server answered with status {}", reply.status);
  return std::move(reply.body);
}

}  // namespace tercel
