#include "publish/job_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/cache.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "formats/model_file.h"
#include "keys/roles.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::string_view kFingerprint = "sha256:";

std::set<fs::path> files_in_model_folder(const fs::path& folder) {
  constexpr int kDeepest = 3;  // Where a Core ML package has its weights.
  std::set<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    const fs::path& path = entry->path();
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
    const bool is_part = has_model_suffix(path) ||
                         is_one_of(path.extension().string(), ".bin .data .json .pdiparams .safetensors .yaml .yml");
    if (is_part && entry->is_regular_file()) files.insert(path);
  }
  return files;
}

std::set<fs::path> files_of(const fs::path& location) {
  if (fs::is_directory(location)) return files_in_model_folder(location);
  std::set<fs::path> files{location};
  for (const std::string& name : companions_of(location)) {
    if (fs::is_regular_file(location.parent_path() / name)) files.insert(location.parent_path() / name);
  }
  return files;
}

/// By content, so that a model can be moved or renamed. What is not on disk goes by its name.
std::string identity_of(const std::string& location) {
  if (!FileIdentity::of(location)) return public_name(location);
  std::multiset<std::string> parts;
  for (const fs::path& file : files_of(location))
    parts.insert(fingerprint({as_text(MappedFile(File::open(file, ErrorKind::model)).bytes())}));
  return std::string(kFingerprint) + fingerprint({fmt::format("{}", fmt::join(parts, ""))});
}

std::string setting_in(const JobKeys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found == keys.end() ? "no " + key : fmt::format("{}={}", key, found->second);
}

}  // namespace

JobRecord JobRecord::of(JobKeys keys) {
  for (auto& [key, text] : keys) {
    if (is_one_of(key, kFileKeys)) text = identity_of(text);
  }
  return {std::move(keys)};
}

fs::path JobRecord::path_beside(const fs::path& jsonl) {
  return jsonl.parent_path() / fmt::format(".{}.job", jsonl.filename().string());
}

JobRecord JobRecord::read(const fs::path& path) {
  return concerning(path.string(), ErrorKind::output, [&] {
    try {
      const Json json = Json::parse(read_text(path, ErrorKind::output));
      if (json.at("version") != kFormatVersion) fail(ErrorKind::output, "a later release of Tercel wrote it");
      return JobRecord{json.at("keys").get<JobKeys>(),
                       json.contains("end") ? std::optional(json["end"].get<std::size_t>()) : std::nullopt};
    } catch (const Json::exception&) {
      fail(ErrorKind::output, "it is damaged");
    }
  });
}

void JobRecord::write(const fs::path& path) const {
  Json json{{"version", kFormatVersion}, {"keys", keys}};
  if (end) json["end"] = *end;
  concerning(path.string(), ErrorKind::output,
             [&] { write_atomically(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'); });
}

void JobRecord::require_same(const JobRecord& now) const {
  JobKeys all = keys;
  all.insert(now.keys.begin(), now.keys.end());
  for (const auto& [key, text] : all) {
    const std::string earlier = setting_in(keys, key);
    const std::string later = setting_in(now.keys, key);
    if (earlier == later) continue;
    const bool is_content = keys.contains(key) && now.keys.contains(key) && is_one_of(key, kFileKeys);
    fail(ErrorKind::argument, "its lines were made with {}. Undo that change, or write to another file",
         is_content || text.starts_with(kFingerprint) ? "another " + key
                                                      : fmt::format("{}, and this run has {}", earlier, later));
  }
}

}  // namespace tercel
