#pragma once

#include <string>
#include <string_view>

namespace tercel {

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

/// Whether the host of an http(s) URL is this machine.
bool is_on_loopback(const std::string& url);

/// With %-escapes for all but letters, digits and "-._~".
std::string url_escaped(std::string_view text);

/// The last part of a path, or of a URL's public path with its %-escapes decoded.
std::string file_name_of(std::string_view location);

}  // namespace tercel
