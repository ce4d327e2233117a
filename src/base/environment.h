#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tercel {

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment(const char* name);

/// Whether it is 1, true, yes or on, in any case.
bool is_switched_on(const char* name);

/// The folder that an XDG variable names, or else `fallback` under HOME. Nothing if there is no home either.
std::optional<std::filesystem::path> user_folder(const char* variable, const char* fallback);

/// The file of certificates to trust: the one that CURL_CA_BUNDLE or SSL_CERT_FILE names, or the system's. Or empty.
std::string certificates_file();

/// `chosen`, unless that is empty. It may not exist yet. Throws if there is no place for it.
std::filesystem::path cache_folder(const std::filesystem::path& chosen);

}  // namespace tercel
