#include "fetch/download.h"

#include <curl/curl.h>

#include <exception>

#include "base/error.h"
#include "base/handle.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel {
namespace {

// NOLINTBEGIN(google-runtime-int): libcurl's variadic calls take `long`.
constexpr long kMostRedirects = 10;
constexpr long kPatienceSeconds = 30;  // To connect, and for a reply that has stalled.

struct Transfer {
  CURL* curl;
  File file;
  ErrorKind kind;
  std::stop_token stop;
  std::size_t received = 0;
  std::exception_ptr failure;  // Kept here, since it must not pass through libcurl.

  void receive(std::string_view bytes) {
    const char* type = nullptr;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    if (type != nullptr && lowercase(type).starts_with("multipart/")) {
      fail(kind, "this is a live stream, and Tercel reads only whole files");
    }
    received += bytes.size();
    if (received > limits::kDownloadBytes) {
      fail(ErrorKind::limit, "the reply passes the limit of {} bytes", limits::kDownloadBytes);
    }
    file.write(bytes);
  }
};

std::size_t on_data(char* data, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    transfer.receive({data, count});
    return count;
  } catch (...) {
    transfer.failure = std::current_exception();
    return 0;
  }
}

int on_progress(void* context, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return static_cast<Transfer*>(context)->stop.stop_requested() ? 1 : 0;
}

/// Escapes the spaces that people leave in URLs, as a browser does.
Handle<CURLU, curl_url_cleanup> parse_url(const std::string& url, ErrorKind kind) {
  const std::string lower = lowercase(url);
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) fail(kind, "only http and https URLs are read");
  Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE);
  if (code != CURLUE_OK) fail(kind, "the URL is malformed: {}", curl_url_strerror(code));
  return parsed;
}

}  // namespace

std::unique_ptr<TemporaryFile> download(const std::string& url, ErrorKind kind, std::stop_token stop) {
  const auto parsed = parse_url(url, kind);
  const Handle<CURL, curl_easy_cleanup> handle(curl_easy_init());
  CURL* curl = handle.get();
  if (curl == nullptr) fail(ErrorKind::unavailable, "libcurl did not start");

  auto target = std::make_unique<TemporaryFile>();
  Transfer transfer{curl, File::create(target->path()), kind, std::move(stop)};
  curl_easy_setopt(curl, CURLOPT_CURLU, parsed.get());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMostRedirects);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "Tercel/" TERCEL_VERSION);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(limits::kDownloadBytes));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);

  const CURLcode code = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_ABORTED_BY_CALLBACK) fail(ErrorKind::stopped, "the download was stopped");
  if (code == CURLE_HTTP_RETURNED_ERROR) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    fail(kind, "the server answered with status {}", status);
  }
  if (code != CURLE_OK) fail(kind, "the download failed: {}", curl_easy_strerror(code));
  return target;
}
// NOLINTEND(google-runtime-int)

}  // namespace tercel
