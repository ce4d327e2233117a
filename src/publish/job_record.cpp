#include "publish/job_record.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "keys/roles.h"
#include "pipeline/locate.h"
#include "publish/line_name.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 2;
constexpr std::string_view kFingerprint = "sha256:";

/// By content, so that a model can be moved or renamed. What is not on disk goes by its name.
std::string identity_of(const std::string& location) {
  if (!FileIdentity::of(location)) return public_name(location);
  return std::string(kFingerprint) + fingerprint_of_files(files_of_model(location));
}

std::string new_salt() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string setting_in(const JobKeys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found == keys.end() ? "no " + key : fmt::format("{}={}", key, found->second);
}

/// Version 1 knew a model that was not on disk only by its name.
bool is_named_as(const JobKeys& earlier, const JobKeys& given, const std::string& key) {
  return is_one_of(key, kFileKeys) && earlier.contains(key) && given.contains(key) &&
         earlier.at(key) == path_in_version_1(given.at(key));
}

}  // namespace

JobRecord JobRecord::of(JobKeys keys, const JobKeys& fingerprints) {
  for (auto& [key, text] : keys) {
    if (!is_one_of(key, kFileKeys)) continue;
    const auto known = fingerprints.find(key);
    text = known == fingerprints.end() ? identity_of(text) : std::string(kFingerprint) + known->second;
  }
  return {.keys = std::move(keys), .salt = new_salt()};
}

fs::path JobRecord::path_beside(const fs::path& jsonl) {
  return jsonl.parent_path() / fmt::format(".{}.job", jsonl.filename().string());
}

JobRecord JobRecord::read(const fs::path& path) {
  return concerning(path.string(), ErrorKind::output, [&] {
    try {
      const Json json = Json::parse(read_text(path, ErrorKind::output));
      const int version = json.at("version");
      if (version > kFormatVersion) fail(ErrorKind::output, "a later release of Tercel wrote it");
      JobRecord record{json.at("keys").get<JobKeys>()};
      if (json.contains("end")) record.end = json["end"].get<std::size_t>();
      record.salt = version == 1 ? new_salt() : json.at("salt").get<std::string>();
      record.cut_off = json.value("cut_off", std::set<std::string>());
      record.has_lines_of_version_1 = version == 1 || json.value("has_lines_of_version_1", false);
      return record;
    } catch (const Json::exception&) {
      fail(ErrorKind::output, "it is damaged");
    }
  });
}

void JobRecord::write(const fs::path& path) const {
  Json json{{"version", kFormatVersion}, {"keys", keys}, {"salt", salt}};
  if (end) json["end"] = *end;
  if (!cut_off.empty()) json["cut_off"] = cut_off;
  if (has_lines_of_version_1) json["has_lines_of_version_1"] = true;
  concerning(path.string(), ErrorKind::output,
             [&] { write_atomically(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'); });
}

void JobRecord::note_assumed_recipe(const JobKeys& given, std::string_view assumed) {
  if (has_lines_of_version_1 && given.contains("recipe")) keys.emplace("recipe", assumed);
}

std::string JobRecord::difference(const JobRecord& now, const JobKeys& given) const {
  JobKeys all = keys;
  all.insert(now.keys.begin(), now.keys.end());
  for (const auto& [key, text] : all) {
    const std::string earlier = setting_in(keys, key);
    const std::string later = setting_in(now.keys, key);
    if (earlier == later || is_named_as(keys, given, key)) continue;
    const bool is_content = keys.contains(key) && now.keys.contains(key) && is_one_of(key, kFileKeys);
    return is_content || text.starts_with(kFingerprint) ? "another " + key
                                                        : fmt::format("{}, and this run has {}", earlier, later);
  }
  return {};
}

}  // namespace tercel
