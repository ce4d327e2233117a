#include "base/environment.h"

#include <cstdlib>

#include "base/error.h"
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
  return environment("CURL_CA_BUNDLE").value_or(environment("SSL_CERT_FILE").value_or(""));
}

fs::path cache_folder(const fs::path& chosen) {
  if (!chosen.empty()) return chosen;
  if (const auto folder = user_folder("XDG_CACHE_HOME", ".cache")) return *folder / "tercel";
  fail(ErrorKind::unavailable, "there is no place for a cache: set XDG_CACHE_HOME or HOME");
}

}  // namespace tercel
