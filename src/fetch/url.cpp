#include "fetch/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/handle.h"

namespace tercel {
namespace {

constexpr std::string_view kAfterScheme = "://";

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
  const std::size_t user_end = rest.substr(0, rest.find('/')).rfind('@');
  if (user_end != std::string_view::npos) rest.remove_prefix(user_end + 1);
  return std::string(location.substr(0, host)).append(rest.substr(0, rest.find_first_of("?#")));
}

std::string file_name_of(std::string_view location) {
  std::string name = std::filesystem::path(public_name(location)).filename().string();
  if (!is_url(location)) return name;
  const Handle<char, curl_free> decoded(curl_easy_unescape(nullptr, name.c_str(), 0, nullptr));
  return decoded ? decoded.get() : name;
}

}  // namespace tercel
