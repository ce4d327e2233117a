#pragma once

#include <string>
#include <string_view>

namespace tercel {

/// Whether the text starts with a scheme and "://".
bool is_url(std::string_view location);

/// For messages and results: without the user and password, and with *** for what looks like a secret in the query.
/// What is not a URL is returned as it is.
std::string public_name(std::string_view location);

/// With %-escapes for all but letters, digits and "-._~".
std::string url_escaped(std::string_view text);

/// The last part of a path, or of a URL's path with its %-escapes decoded.
std::string file_name_of(std::string_view location);

}  // namespace tercel
