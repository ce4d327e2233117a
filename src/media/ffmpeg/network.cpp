#include "media/ffmpeg/network.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel::ffmpeg {
namespace {

// What a server may lead to. None of these reads this machine's files.
constexpr Words kProtocols{"crypto", "http", "httpproxy", "https", "rtmp", "rtmps", "rtp", "srt", "tcp", "tls", "udp"};
constexpr const char* kTrustedCameras = "TERCEL_TRUSTED_CAMERAS";
constexpr const char* kDowngrade = "it leads from an encrypted connection to a plain one";

/// The first of these variables that is set and not empty, or "".
std::string first_set(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (std::optional<std::string> value = environment(variable)) return *std::move(value);
  }
  return "";
}

/// The names of FFmpeg's protocols that are in `kProtocols`, or of the others.
std::string protocol_list(bool allowed) {
  std::string list;
  void* place = nullptr;
  while (const char* name = avio_enum_protocols(&place, 0)) {
    if (is_one_of(name, kProtocols) == allowed) list.append(list.empty() ? "" : ",").append(name);
  }
  return list;
}

std::string scheme_of(std::string_view url) { return is_url(url) ? lowercase(url.substr(0, url.find(':'))) : ""; }

/// As FFmpeg finds it.
std::string host_of(std::string_view url) {
  std::array<char, 1024> host{};
  av_url_split(nullptr, 0, nullptr, 0, host.data(), host.size(), nullptr, nullptr, 0, std::string(url).c_str());
  return lowercase(host.data());
}

/// Whether `host` is an address in a range such as 10.0.0.0/8.
bool is_in_range(const std::string& host, std::string_view range) {
  const std::size_t slash = range.find('/');
  const std::optional<unsigned> bits = parse_number<unsigned>(range.substr(slash + 1));
  const int family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<std::uint8_t, 16> address{};
  std::array<std::uint8_t, 16> network{};
  if (!bits || *bits > 8 * address.size() || inet_pton(family, host.c_str(), address.data()) != 1 ||
      inet_pton(family, std::string(range.substr(0, slash)).c_str(), network.data()) != 1) {
    return false;
  }
  for (unsigned bit = 0; bit < *bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80U >> bit % 8)) != 0) return false;
  }
  return true;
}

/// In a list as no_proxy has it: of hosts, domains, ranges of addresses, or * for all.
bool is_listed(const std::string& host, std::string list) {
  std::ranges::replace(list, ' ', ',');
  list = lowercase(list);
  return std::ranges::any_of(split(list, ','), [&](std::string_view entry) {
    if (entry.find('/') != std::string_view::npos) return is_in_range(host, entry);
    if (entry.starts_with('.')) entry.remove_prefix(1);
    return entry == "*" || (!entry.empty() && (host == entry || host.ends_with(fmt::format(".{}", entry))));
  });
}

bool is_trusted_camera(std::string_view url) { return is_listed(host_of(url), first_set({kTrustedCameras})); }

/// By libcurl's rules, so that a stream goes the way that a download does. FFmpeg knows only http_proxy.
std::string proxy_for(std::string_view url) {
  const std::string proxy = scheme_of(url) == "https"
                                ? first_set({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                                : first_set({"http_proxy", "all_proxy", "ALL_PROXY"});
  if (proxy.empty() || is_listed(host_of(url), first_set({"no_proxy", "NO_PROXY"}))) return "";
  return is_url(proxy) ? scheme_of(proxy) + proxy.substr(proxy.find(':')) : "http://" + proxy;
}

/// Whether FFmpeg holds a certificate against this host. Built with OpenSSL, it does so only from release 8, and not
/// for an IP address. That of a package is mended.
bool checks_host([[maybe_unused]] const std::string& host) {
#ifdef TERCEL_PACKAGE
  return true;
#else
  if (std::string_view(avformat_configuration()).find("--enable-openssl") == std::string_view::npos) return true;
  in_addr address{};
  const bool is_address = host.find(':') != std::string::npos || inet_aton(host.c_str(), &address) != 0;
  return LIBAVFORMAT_VERSION_MAJOR >= 62 && !is_address;
#endif
}

/// In the words of GnuTLS, or of OpenSSL.
bool rejects_certificate(const LogEntry& entry) {
  return entry.starts_with_any({"Peer certificate failed", "Unable to verify peer", "The certificate's owner"}) ||
         entry.text().find("certificate verify failed") != std::string::npos;
}

void ask_for_certificate(AVDictionary*& options) {
  av_dict_set(&options, "tls_verify", "1", 0);
  if (const std::string file = certificates_file(); !file.empty()) av_dict_set(&options, "ca_file", file.c_str(), 0);
}

}  // namespace

void NetworkGuard::watch(AVFormatContext& context, AVDictionary*& options) {
  context_ = &context;
  context.opaque = this;
  context.io_open = [](AVFormatContext* owner, AVIOContext** part, const char* url, int flags, AVDictionary** given) {
    try {
      auto* guard = static_cast<NetworkGuard*>(owner->opaque);
      return guard != nullptr ? guard->open_part(part, url, flags, given) : AVERROR(EPERM);
    } catch (const std::bad_alloc&) {
      return AVERROR(ENOMEM);
    }
  };
  // RTSP's connection announces itself only if it has no whitelist.
  const bool is_rtsp = url_.starts_with("rtsp");
  av_dict_set(&options, is_rtsp ? "protocol_blacklist" : "protocol_whitelist", protocol_list(!is_rtsp).c_str(), 0);
  if (!is_rtsp) ask_for_certificate(options);
  if (!is_rtsp || !is_trusted_camera(url_)) require_host_check(url_);
}

int NetworkGuard::open_part(AVIOContext** part, const char* url, int flags, AVDictionary** given) {
  AVDictionary* own = nullptr;
  const OnExit free_own([&] { av_dict_free(&own); });
  AVDictionary*& options = given != nullptr ? *given : own;
  std::string_view address = url;
  if (address.starts_with("crypto+") || address.starts_with("crypto:")) address.remove_prefix(sizeof "crypto");
  if (scheme_of(address).starts_with("http")) av_dict_set(&options, "http_proxy", admit(address).c_str(), 0);
  if (objects()) return AVERROR_EXIT;
  ask_for_certificate(options);
  av_dict_set(&options, "protocol_whitelist", protocol_list(true).c_str(), 0);
  const int status = avio_open2(part, url, flags, &context_->interrupt_callback, &options);

  // In case a release of FFmpeg has not logged a redirection.
  std::uint8_t* location = nullptr;
  if (status >= 0 && av_opt_get(*part, "location", AV_OPT_SEARCH_CHILDREN, &location) >= 0)
    admit(reinterpret_cast<const char*>(location));
  av_free(location);
  return status;
}

std::string NetworkGuard::admit(std::string_view url) {
  if (scheme_of(url_) == "https" && scheme_of(url) != "https") object(kDowngrade);
  require_host_check(url);
  std::string proxy = proxy_for(url);
  if (!proxy.empty() && scheme_of(proxy) != "http")
    object(fmt::format("a stream can go only through an http proxy, and the environment names a {} one",
                       scheme_of(proxy)));
  return proxy;
}

void NetworkGuard::require_host_check(std::string_view url) {
  if (is_one_of(scheme_of(url), {"https", "rtmps", "rtsps"}) && !checks_host(host_of(url)))
    object("this FFmpeg does not check whose certificate it is. Use Tercel's archive, or an FFmpeg with GnuTLS");
}

void NetworkGuard::hear(const LogEntry& entry) {
  if (entry.starts_with_any({"header='"}) && (entry.is_from_protocol("https") || entry.is_from_protocol("http"))) {
    constexpr std::string_view kRedirection = "header='location:";
    const std::string line = lowercase(entry.text());
    if (!line.starts_with(kRedirection)) return;
    const std::string_view target =
        trim(std::string_view(line).substr(0, line.rfind('\'')).substr(kRedirection.size()));
    if (is_url(target)) av_opt_set(entry.sender(), "http_proxy", admit(target).c_str(), AV_OPT_SEARCH_CHILDREN);
  } else if (entry.is_from_protocol("tls")) {
    if (entry.starts_with_any({"No default whitelist set"})) secure_rtsps(entry.sender());
    if (rejects_certificate(entry)) {
      const std::string remedy =
          url_.starts_with("rtsp") ? fmt::format(", or list its host in {}", kTrustedCameras) : "";
      object(fmt::format("its certificate is not trusted, or is for another host. Name its issuer's in SSL_CERT_FILE{}",
                         remedy));
    }
  }
}

/// RTSP passes no options on to TLS, so they are set on the connection just before it opens.
void NetworkGuard::secure_rtsps(void* connection) {
  AVDictionary* options = nullptr;
  const OnExit free_options([&] { av_dict_free(&options); });
  ask_for_certificate(options);
  if (is_trusted_camera(context_->url)) av_dict_set(&options, "tls_verify", "0", 0);
  has_secured_rtsps_ =
      av_opt_set_dict2(connection, &options, AV_OPT_SEARCH_CHILDREN) >= 0 && av_dict_count(options) == 0;
}

bool NetworkGuard::objects() {
  if (scheme_of(url_) == "rtsps" && context_->url != nullptr) {
    if (scheme_of(context_->url) != "rtsps") object(kDowngrade);
    if (!has_secured_rtsps_ && !is_trusted_camera(context_->url))
      object(
          fmt::format("this FFmpeg cannot check its certificate. To trust it, list its host in {}", kTrustedCameras));
  }
  return !objection_.empty();
}

void NetworkGuard::object(std::string reason) {
  if (objection_.empty()) objection_ = std::move(reason);
}

}  // namespace tercel::ffmpeg
