#include "sinks/job/line_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "fetch/url.h"
#include "formats/model_file.h"
#include "media/files.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

/// With U+FFFD for bytes that are not UTF-8.
std::string as_in_json(const std::string& text) { return Json::parse(dumped(Json(text))).get<std::string>(); }

bool was_hidden_in_version_1(std::string_view key) {
  const std::string lower = lowercase(key);
  return std::ranges::any_of(std::array{"pass", "pwd", "token", "secret", "sig", "key", "auth", "credential"},
                             [&](const char* part) { return lower.find(part) != std::string::npos; });
}

}  // namespace

LineName line_name(const std::string& location, std::string_view salt) {
  constexpr std::size_t kIdDigits = 16;
  const std::string whole = is_url(location) ? resource_of(location) : location;
  LineName name{as_in_json(public_name(location))};
  if (name.path == whole) return name;
  name.id = fingerprint({salt, whole}).substr(0, kIdDigits);
  if (is_masked(location)) name.path.append("#").append(name.id);
  return name;
}

std::string path_in_version_1(const std::string& location) {
  if (!is_url(location)) return as_in_json(location);
  const std::string url = location.substr(0, location.find('#'));
  const std::size_t query = url.find('?');
  std::string path = public_name(url.substr(0, query));
  if (query == std::string::npos) return as_in_json(path);
  for (char separator = '?'; const std::string_view pair : split(std::string_view(url).substr(query + 1), '&')) {
    const std::string_view key = pair.substr(0, pair.find('='));
    path += std::exchange(separator, '&');
    path += was_hidden_in_version_1(key) ? fmt::format("{}={}", key, kHidden) : std::string(pair);
  }
  // In /get?key=***, the hidden part is what names the file. In /a.jpg?token=*** it is not.
  const bool names_a_file =
      is_picture_name(location) || is_video_name(location) || has_model_suffix(file_name_of(location));
  return names_a_file || path.find(kHidden) == std::string::npos ? as_in_json(path) : "";
}

}  // namespace tercel
