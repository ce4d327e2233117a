#include "sinks/job/job_record.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "sinks/job/line_name.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 2;
constexpr std::size_t kSaltBytes = 16;

std::string setting_in(const JobKeys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found == keys.end() ? "no " + key : fmt::format("{}={}", key, found->second);
}

JobKeys recorded_keys(const Job& job) {
  JobKeys keys = job.contents;
  keys.insert(job.keys.begin(), job.keys.end());
  return keys;
}

}  // namespace

JobRecord JobRecord::of(const Job& job) { return {.keys = recorded_keys(job), .salt = random_hex(kSaltBytes)}; }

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
      record.salt = version == 1 ? random_hex(kSaltBytes) : json.at("salt").get<std::string>();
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
  concerning(path.string(), ErrorKind::output, [&] { write_atomically(path, dumped(json, 2) + '\n'); });
}

std::string JobRecord::difference(const Job& now) const {
  JobKeys earlier = keys;
  if (has_lines_of_version_1 && now.keys.contains("recipe")) earlier.emplace("recipe", now.assumed_recipe);
  const JobKeys later = recorded_keys(now);
  JobKeys all = earlier;
  all.insert(later.begin(), later.end());
  for (const auto& [key, text] : all) {
    if (setting_in(earlier, key) == setting_in(later, key)) continue;
    const bool both_name_a_file = earlier.contains(key) && now.contents.contains(key);
    // Version 1 knew a model that was not on disk only by its name.
    if (both_name_a_file && text == path_in_version_1(now.keys.at(key))) continue;
    if (both_name_a_file || text.starts_with(known_by_content(""))) return "another " + key;
    return fmt::format("{}, and this run has {}", setting_in(earlier, key), setting_in(later, key));
  }
  return {};
}

}  // namespace tercel
