#include "base/environment.h"

#include <cstdlib>

#include "base/error.h"
#include "base/linux/paths.h"
#include "base/text.h"

namespace tercel {

namespace fs = std::filesystem;

std::optional<std::string> environment(const char* name) {
  const char* value =
      std::getenv(name);  // NOLINT(concurrency-mt-unsafe): it races only with a change of the environment.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

bool is_switched_on(const char* name) {
  return is_one_of(lowercase(environment(name).value_or("")), {"1", "true", "yes", "on"});
}

std::optional<fs::path> user_folder(const char* variable, const char* fallback) {
  if (const auto folder = environment(variable)) return *folder;
  if (const auto home = environment("HOME")) return fs::path(*home) / fallback;
  return std::nullopt;
}

std::string certificates_file() {
  for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (std::optional<std::string> file = environment(variable)) return *std::move(file);
  }
  // A package's own OpenSSL does not know which distribution it runs on.
  for (const std::string_view file : kCertificateFiles) {
    if (std::error_code unreadable; fs::exists(file, unreadable)) return std::string(file);
  }
  return "";
}

fs::path cache_folder(const fs::path& chosen) {
  if (!chosen.empty()) return chosen;
  if (const auto folder = user_folder("XDG_CACHE_HOME", ".cache")) return *folder / "tercel";
  fail(ErrorKind::unavailable, "there is no place for a cache: set XDG_CACHE_HOME or HOME");
}

}  // namespace tercel
