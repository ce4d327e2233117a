#include "fetch/url.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "fetch/curl.h"

namespace tercel {
namespace {

constexpr std::string_view kAfterScheme = "://";

/// A URL without its password and fragment, as views into it.
struct SecretSplit {
  std::string_view scheme;
  std::string_view user;
  std::string_view host;   // With its port.
  std::string_view path;   // With its first slash.
  std::string_view query;  // With its question mark.
};

/// Whether what stands before the first slash ends in a colon and no port, as when a password holds that slash.
bool cuts_a_password(std::string_view authority) {
  const std::size_t mark = authority.find_last_of(":@]");
  return mark != std::string_view::npos && authority[mark] == ':' &&
         !parse_number<unsigned>(authority.substr(mark + 1));
}

// Not `Url::parse`: cameras' passwords hold an unescaped @, / or #, for which libcurl would refuse the URL or take a
// part of the password for its host.
SecretSplit split_at_secrets(std::string_view url) {
  SecretSplit parts{.scheme = url.substr(0, url.find(kAfterScheme))};
  std::string_view rest = url.substr(parts.scheme.size() + kAfterScheme.size());
  std::string_view authority = rest.substr(0, rest.find('/'));
  // An @ in a query that follows the host at once ends no password.
  const std::string_view before_query = authority.substr(0, authority.find('?'));
  const bool is_in_value = authority.find('=', before_query.size()) < authority.find('@');
  if (is_in_value && !cuts_a_password(before_query)) authority = before_query;
  const std::size_t user_end = (cuts_a_password(authority) ? rest : authority).rfind('@');
  if (user_end != std::string_view::npos) {
    parts.user = rest.substr(0, std::min(rest.find(':'), user_end));
    rest.remove_prefix(user_end + 1);
  }
  rest = rest.substr(0, rest.find('#'));
  parts.host = rest.substr(0, rest.find_first_of("/?"));
  rest.remove_prefix(parts.host.size());
  parts.path = rest.substr(0, rest.find('?'));
  parts.query = rest.substr(parts.path.size());
  return parts;
}

/// Hides what follows each "=", up to the next of `separators`.
std::string with_values_hidden(std::string_view text, std::string_view separators) {
  std::string shown;
  for (std::size_t equals = text.find('='); equals != std::string_view::npos; equals = text.find('=')) {
    shown.append(text.substr(0, equals + 1)).append(kHidden);
    text.remove_prefix(std::min(text.find_first_of(separators, equals), text.size()));
  }
  return shown.append(text);
}

std::string public_path(const SecretSplit& url) {
  const std::string scheme = lowercase(url.scheme);
  // RTMP's path is /APPLICATION/KEY, and FFmpeg takes further options after a space.
  if (const std::size_t end = url.path.find_first_of("/ ", 1); scheme.starts_with("rtmp") && end < url.path.size() - 1)
    return std::string(url.path.substr(0, end + 1)).append(kHidden);
  // Cameras take a query in their path, as in /user=admin&password=1234. A web server's /year=2024/a.jpg is none.
  const std::string lower = lowercase(url.path);
  const bool is_plain = is_one_of(scheme, {"http", "https", "hf"}) && lower.find_first_of("&;") == std::string::npos &&
                        lower.find("pass") == std::string::npos && lower.find("pwd") == std::string::npos;
  return is_plain ? std::string(url.path) : with_values_hidden(url.path, "&");
}

/// A part with no value may be a token itself, and so may one that ends in Base64's padding.
std::string public_query(std::string_view query) {
  if (query.size() <= 1) return std::string(query);
  std::string shown;
  for (char separator = '?'; const std::string_view pair : split(query.substr(1), '&')) {
    shown += std::exchange(separator, '&');
    const std::size_t equals = pair.find('=');
    if (pair.find_first_not_of('=', equals) != std::string_view::npos) shown.append(pair.substr(0, equals + 1));
    shown.append(kHidden);
  }
  return shown;
}

}  // namespace

bool is_url(std::string_view location) {
  const std::size_t end = location.find(kAfterScheme);
  return end != std::string_view::npos && end > 1 &&
         std::ranges::all_of(location.substr(0, end), [](unsigned char c) { return std::isalnum(c) != 0 || c == '+'; });
}

std::string public_name(std::string_view location) {
  if (!is_url(location)) return std::string(location);
  const SecretSplit url = split_at_secrets(location);
  return fmt::format("{}://{}{}{}", url.scheme, url.host, public_path(url), public_query(url.query));
}

bool is_masked(std::string_view location) {
  return is_url(location) && public_name(location).find(kHidden) != std::string::npos;
}

std::string resource_of(std::string_view url) {
  const auto [scheme, user, host, path, query] = split_at_secrets(url);
  return fmt::format("{}://{}{}{}{}{}", scheme, user, user.empty() ? "" : "@", host, path, query);
}

std::optional<Url> Url::parse(const std::string& text) {
  const CurlHandle<CURLU, &CurlModule::url_cleanup> parsed(curl().url());
  constexpr unsigned kAsItIs = CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE | CURLU_PATH_AS_IS;
  if (curl().url_set(parsed.get(), CURLUPART_URL, text.c_str(), kAsItIs) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) -> std::string {
    char* found = nullptr;
    curl().url_get(parsed.get(), which, &found, 0);
    return found == nullptr ? "" : CurlHandle<char, &CurlModule::free>(found).get();
  };
  return Url{lowercase(part(CURLUPART_SCHEME)),
             part(CURLUPART_USER),
             part(CURLUPART_PASSWORD),
             part(CURLUPART_HOST),
             part(CURLUPART_PORT),
             part(CURLUPART_PATH),
             part(CURLUPART_QUERY),
             part(CURLUPART_FRAGMENT)};
}

bool is_on_loopback(const std::string& url) {
  const std::string host = lowercase(Url::parse(url).value_or(Url()).host);
  // The address of all zeros, which servers print as they start, also leads to this machine.
  if (is_one_of(host, {"localhost", "localhost.", "[::1]", "[::]", "0.0.0.0"})) return true;
  in_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

std::string url_escaped(std::string_view text) {
  const CurlHandle<char, &CurlModule::free> escaped(curl().easy_escape(nullptr, std::string(text).c_str(), 0));
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

std::string url_unescaped(const std::string& text) {
  const CurlHandle<char, &CurlModule::free> decoded(curl().easy_unescape(nullptr, text.c_str(), 0, nullptr));
  if (!decoded) throw std::bad_alloc();
  return decoded.get();
}

std::string file_name_of(std::string_view location) {
  if (!is_url(location)) return std::filesystem::path(location).filename().string();
  return url_unescaped(std::filesystem::path(public_path(split_at_secrets(location))).filename().string());
}

}  // namespace tercel
