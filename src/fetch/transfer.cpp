#include "fetch/transfer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/environment.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "fetch/curl.h"

namespace tercel {
namespace {

// NOLINTBEGIN(google-runtime-int): libcurl's variadic calls take `long`.
constexpr long kMostRedirects = 10;
constexpr int kMillisecondsOfWaiting = 50;
constexpr std::size_t kLongestRateWindow = 300;  // Seconds. The Hub counts requests in windows of five minutes.

/// Escapes the spaces that people leave in URLs, as a browser does.
CurlHandle<CURLU, &CurlModule::url_cleanup> parse_url(const std::string& url, ErrorKind kind) {
  const std::string lower = lowercase(url);
  if (!lower.starts_with("http://") && !lower.starts_with("https://")) fail(kind, "only http and https URLs are read");
  CurlHandle<CURLU, &CurlModule::url_cleanup> parsed(curl().url());
  const CURLUcode code = curl().url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE);
  if (code != CURLUE_OK) fail(kind, "the URL is malformed: {}", curl().url_strerror(code));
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

}  // namespace

struct Transfer::Curl {
  explicit Curl(Download wanted) : download(std::move(wanted)), url(parse_url(download.url, download.kind)) {
    if (!easy || !multi) fail(ErrorKind::unavailable, "libcurl did not start");
    if (printable(download.etag) == download.etag && !download.etag.empty())
      headers.reset(curl().slist_append(nullptr, ("If-None-Match: " + download.etag).c_str()));
    configure(easy.get());
    curl().multi_add_handle(multi.get(), easy.get());
  }

  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;
  ~Curl() { curl().multi_remove_handle(multi.get(), easy.get()); }

  /// Does what can be done without waiting.
  void advance() {
    int count = 0;
    if (curl().multi_perform(multi.get(), &count) != CURLM_OK) throw std::bad_alloc();
    if (const CURLMsg* message = curl().multi_info_read(multi.get(), &count)) outcome = message->data.result;
  }

  long status() const {
    long code = 0;
    curl().easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  void check_outcome(CURLcode code) const {
    const long last = status();
    const bool lacks_method = download.is_head && last == kNotImplemented;
    if ((last >= 500 && !lacks_method) || last == 408 || last == 429) refuse_for_now(last);
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR) refuse(code);
  }

  void configure(CURL* handle) {
    const auto patience = static_cast<long>(limits::kStallSeconds.value());
    curl().easy_setopt(handle, CURLOPT_CURLU, url.get());
    curl().easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl().easy_setopt(handle, CURLOPT_REDIR_PROTOCOLS_STR, is_secure() ? "https" : "http,https");
    curl().easy_setopt(handle, CURLOPT_FOLLOWLOCATION, download.follows_redirects ? 1L : 0L);
    curl().easy_setopt(handle, CURLOPT_NOBODY, download.is_head ? 1L : 0L);
    curl().easy_setopt(handle, CURLOPT_MAXREDIRS, kMostRedirects);
    curl().easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl().easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl().easy_setopt(handle, CURLOPT_USERAGENT, "Tercel/" TERCEL_VERSION);
    curl().easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
    curl().easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, patience);
    curl().easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, patience);
    curl().easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl().easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(limits::kFileBytes.value()));
    curl().easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
    curl().easy_setopt(handle, CURLOPT_WRITEDATA, this);
    if (const std::string file = certificates_file(); !file.empty())
      curl().easy_setopt(handle, CURLOPT_CAINFO, file.c_str());
    // Cameras ask for digests, and only a URL that may be one is worth the round trip.
    if (download.may_be_camera) curl().easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
    if (!download.bearer.empty() && can_carry_token(download.url)) add_token(handle);
  }

  bool is_secure() const { return lowercase(download.url).starts_with("https:"); }

  void add_token(CURL* handle) const {
    if (!is_secure()) {  // A proxy would read it.
      const std::string usual = environment("no_proxy").value_or(environment("NO_PROXY").value_or(""));
      const std::string direct = usual == "*" ? usual : "localhost,127.0.0.0/8,::1," + usual;
      curl().easy_setopt(handle, CURLOPT_NOPROXY, direct.c_str());
    }
    curl().easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl().easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, download.bearer.c_str());
  }

  [[noreturn]] void refuse(CURLcode code) const {
    constexpr std::array kMayPass{CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE,
                                  CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
                                  CURLE_SSL_CONNECT_ERROR,    CURLE_HTTP2,           CURLE_HTTP2_STREAM};
    if (code == CURLE_FILESIZE_EXCEEDED) limits::kFileBytes.refuse("the reply");
    if (code == CURLE_UNSUPPORTED_PROTOCOL && is_secure() && !responses().front().header("location").empty())
      fail(download.kind, "the server redirects from https to an address that is not https");
    if (code == CURLE_SSL_CACERT_BADFILE)
      fail(download.kind, "the certificates in '{}' cannot be read", certificates_file());
    if (code == CURLE_OPERATION_TIMEDOUT) {
      throw Transient(download.kind, fmt::format("the server has been silent for {}",
                                                 plural(limits::kStallSeconds.value(), "second")));
    }
    const std::string message = fmt::format("the download failed: {}", curl().easy_strerror(code));
    if (std::ranges::count(kMayPass, code) > 0) throw Transient(download.kind, message);
    throw Error(download.kind, message);
  }

  [[noreturn]] void refuse_for_now(long status) const {
    curl_off_t retry_after = 0;
    curl().easy_getinfo(easy.get(), CURLINFO_RETRY_AFTER, &retry_after);
    const std::optional<std::size_t> renewal =
        status == 429 ? seconds_until_renewal(responses().back().header("ratelimit")) : std::nullopt;
    const std::size_t asked = retry_after > 0 ? retry_after : 0;
    const std::size_t seconds = std::max(asked, renewal.value_or(0));
    const std::string message =
        fmt::format("the server answered with status {}{}", status,
                    seconds > 0 ? ", and asks for a pause of " + plural(seconds, "second") : "");
    if (seconds > std::max(limits::kStallSeconds.value(), renewal ? kLongestRateWindow : 0))
      throw Error(download.kind, message);
    throw Transient(download.kind, message, std::chrono::seconds(seconds));
  }

  std::vector<Response> responses() const {
    long redirects = 0;
    curl().easy_getinfo(easy.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    std::vector<Response> all(redirects + 1);
    for (int i = 0; i <= redirects; ++i) {
      const int request = i == redirects ? -1 : i;  // The last, also after a round for a password.
      for (curl_header* header = nullptr;
           (header = curl().easy_nextheader(easy.get(), CURLH_HEADER, request, header)) != nullptr;)
        all[i].headers.emplace(lowercase(header->name), header->value);
    }
    return all;
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t count, void* context) {
    try {
      static_cast<Curl*>(context)->received.append(data, count);
      return count;
    } catch (const std::bad_alloc&) {
      return 0;  // It must not pass through libcurl, which now fails the transfer.
    }
  }

  const Download download;
  CurlHandle<CURLU, &CurlModule::url_cleanup> url;
  CurlHandle<curl_slist, &CurlModule::slist_free_all> headers;
  CurlHandle<CURL, &CurlModule::easy_cleanup> easy{curl().easy_init()};
  CurlHandle<CURLM, &CurlModule::multi_cleanup> multi{curl().multi_init()};
  std::string received;
  std::optional<CURLcode> outcome;
  bool has_ended = false;  // The outcome has been reported.
};

Transfer::Transfer(Download download) : curl_(std::make_unique<Curl>(std::move(download))) {}

Transfer::~Transfer() = default;

std::string Transfer::receive() {
  if (curl_->download.stop.stop_requested()) fail(ErrorKind::stopped, "the download was stopped");
  if (!curl_->outcome) curl_->advance();
  if (!curl_->received.empty()) return std::exchange(curl_->received, {});
  if (curl_->outcome) {
    curl_->has_ended = true;
    curl_->check_outcome(*curl_->outcome);
  } else {
    curl().multi_poll(curl_->multi.get(), nullptr, 0, kMillisecondsOfWaiting, nullptr);
  }
  return {};
}

bool Transfer::has_ended() const { return curl_->has_ended; }

void Transfer::stop_timing() { curl().easy_setopt(curl_->easy.get(), CURLOPT_LOW_SPEED_TIME, 0L); }
// NOLINTEND(google-runtime-int)

int Transfer::status() const { return static_cast<int>(curl_->status()); }

std::vector<Response> Transfer::responses() const { return curl_->responses(); }

}  // namespace tercel
