#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tercel {

/// The parts of a well-formed URL of any scheme, as libcurl reads it. What it lacks is empty.
struct Url {
  std::string scheme;  ///< In lower case.
  std::string user;
  std::string password;
  std::string host;  ///< An IPv6 address has its brackets.
  std::string port;
  std::string path;
  std::string query;
  std::string fragment;

  static std::optional<Url> parse(const std::string& text);
};

/// What stands for a hidden part of a URL.
inline constexpr std::string_view kHidden = "***";

/// Whether the text starts with a scheme and "://".
bool is_url(std::string_view location);

/// For messages and results: without the user, the password and the fragment, and with `kHidden` for each value in the
/// query and for a stream key. What is not a URL is returned as it is.
std::string public_name(std::string_view location);

/// Whether it is a URL whose public name has `kHidden` in it.
bool is_masked(std::string_view location);

/// All that tells which resource a URL names: the URL less its password and fragment.
std::string resource_of(std::string_view url);

/// Whether the URL's host is this machine.
bool is_on_loopback(const std::string& url);

/// With %-escapes for all but letters, digits and "-._~".
std::string url_escaped(std::string_view text);
std::string url_unescaped(const std::string& text);

/// The last part of a path, or of a URL's public path with its %-escapes decoded.
std::string file_name_of(std::string_view location);

}  // namespace tercel
