#include "fetch/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <utility>

#include "base/handle.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr std::string_view kAfterScheme = "://";

bool names_a_secret(std::string_view key) {
  const std::string lower = lowercase(key);
  return std::ranges::any_of(std::array{"pass", "pwd", "token", "secret", "sig", "key", "auth", "credential"},
                             [&](const char* part) { return lower.find(part) != std::string::npos; });
}

/// Whether what stands before the first slash ends in a colon and no port, as when a password holds that slash.
bool cuts_a_password(std::string_view authority) {
  const std::size_t mark = authority.find_last_of(":@]");
  return mark != std::string_view::npos && authority[mark] == ':' &&
         !parse_number<unsigned>(authority.substr(mark + 1));
}

/// Some cameras take it in the path, as in /user=admin&password=1234&channel=1.
std::string without_password(std::string_view path) {
  for (const std::string_view key : {"password=", "passwd=", "pwd="}) {
    const std::size_t start = lowercase(path).find(key);
    if (start == std::string::npos) continue;
    const std::size_t end = std::min(path.find('&', start), path.size());
    return std::string(path.substr(0, start + key.size())).append("***").append(path.substr(end));
  }
  return std::string(path);
}

}  // namespace

bool is_url(std::string_view location) {
  const std::size_t end = location.find(kAfterScheme);
  return end != std::string_view::npos && end > 1 &&
         std::ranges::all_of(location.substr(0, end), [](unsigned char c) { return std::isalnum(c) != 0 || c == '+'; });
}

// Cut by hand, since a URL that libcurl cannot parse is the very one that ends up in a message.
std::string public_name(std::string_view location) {
  if (!is_url(location)) return std::string(location);
  const std::size_t host = location.find(kAfterScheme) + kAfterScheme.size();
  std::string_view rest = location.substr(host);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::size_t user_end = (cuts_a_password(authority) ? rest : authority).rfind('@');
  if (user_end != std::string_view::npos) rest.remove_prefix(user_end + 1);
  rest = rest.substr(0, rest.find('#'));

  const std::size_t query = std::min(rest.find('?'), rest.size());
  std::string name = std::string(location.substr(0, host)).append(without_password(rest.substr(0, query)));
  if (query == rest.size()) return name;
  for (char separator = '?'; const std::string_view pair : split(rest.substr(query + 1), '&')) {
    const std::string_view key = pair.substr(0, pair.find('='));
    name.append(1, std::exchange(separator, '&')).append(names_a_secret(key) ? std::string(key) + "=***" : pair);
  }
  return name;
}

std::string url_escaped(std::string_view text) {
  const Handle<char, curl_free> escaped(curl_easy_escape(nullptr, std::string(text).c_str(), 0));
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

std::string file_name_of(std::string_view location) {
  if (!is_url(location)) return std::filesystem::path(location).filename().string();
  const std::string url = public_name(location);
  const std::string name = std::filesystem::path(url.substr(0, url.find('?'))).filename().string();
  const Handle<char, curl_free> decoded(curl_easy_unescape(nullptr, name.c_str(), 0, nullptr));
  return decoded ? decoded.get() : name;
}

}  // namespace tercel
