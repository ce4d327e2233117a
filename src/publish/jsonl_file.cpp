#include "publish/jsonl_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

/// A run of neighbouring lines with one path: a picture's line, or a video's.
struct Entry {
  std::string path;
  std::string_view text;
  bool is_video = false;
  bool has_failed = false;
};

Entry read_line(std::string_view line, std::size_t number) {
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) { return depth <= 1; };
  const Json json = Json::parse(line, is_shallow, false);
  if (!json.is_object() || !json.value("path", Json()).is_string())
    fail(ErrorKind::output, "line {} is not one of Tercel's results", number);
  return {json["path"], line, json.contains("frame"), json.contains("error")};
}

/// What follows the last newline was cut off, and is left out.
std::vector<Entry> read_entries(std::string_view text) {
  std::vector<Entry> entries;
  std::size_t number = 0;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const std::string_view line = text.substr(0, end + 1);
    text.remove_prefix(line.size());
    ++number;
    if (trim(line).empty()) continue;
    Entry entry = read_line(line, number);
    if (entries.empty() || entries.back().path != entry.path) {
      entries.push_back(std::move(entry));
      continue;
    }
    Entry& video = entries.back();
    video.text = {video.text.begin(), line.end()};
    video.has_failed = video.has_failed || entry.has_failed;
  }
  return entries;
}

/// The place of each input, by its path as a line spells it. Nothing for a path that several inputs share, since
/// their lines cannot be told apart.
std::unordered_map<std::string, std::optional<std::size_t>> places_of(std::span<const Input> inputs) {
  std::unordered_map<std::string, std::optional<std::size_t>> places;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string quoted = Json(public_name(inputs[i].name())).dump(-1, ' ', false, Json::error_handler_t::replace);
    const auto [place, is_new] = places.emplace(Json::parse(quoted).get<std::string>(), i);
    if (!is_new) place->second.reset();
  }
  return places;
}

}  // namespace

JsonlFile::JsonlFile(std::string location, const JobKeys& keys) : location_(std::move(location)) {
  concerning(name(), ErrorKind::output, [&] {
    std::error_code reported_next;
    if (location_ != "-") fs::create_directories(fs::absolute(location_).parent_path(), reported_next);
    file_.emplace(location_ == "-" ? File::standard_output() : File::claim(location_));
    is_standard_output_ = file_->identity() == File::standard_output().identity();
    if (is_standard_output_ || !fs::is_regular_file(location_)) return;
    path_ = fs::canonical(location_);
    job_ = JobRecord::of(keys);
  });
}

void JsonlFile::start_anew() {
  if (path_.empty()) return;
  concerning(name(), ErrorKind::output, [&] { file_.value().cut_to(0); });
  try {
    job_.write(JobRecord::path_beside(path_));
  } catch (const Error& error) {
    warn("skip_done will not be able to continue this run: {}", error.what());
    std::error_code read_only;
    fs::remove(JobRecord::path_beside(std::exchange(path_, {})), read_only);  // An earlier run's is now untrue.
  }
}

std::vector<bool> JsonlFile::resume(std::span<const Input> inputs) {
  std::vector<bool> done(inputs.size());
  concerning(name(), ErrorKind::output, [&] {
    if (path_.empty()) fail(ErrorKind::argument, "skip_done needs a file that it can read again");
    if (file_.value().size() == 0) return start_anew();
    const fs::path record = JobRecord::path_beside(path_);
    if (!FileIdentity::of(record)) {
      fail(ErrorKind::argument, "{} is not beside it, so the model and keys of its lines are unknown",
           record.filename().string());
    }
    const JobRecord earlier = JobRecord::read(record);
    earlier.require_same(job_);

    const MappedFile mapped(File::open(path_, ErrorKind::output));
    const std::string_view text = as_text(mapped.bytes());
    std::vector<Entry> entries = read_entries(text);
    if (!entries.empty() && entries.back().is_video && earlier.end != text.size()) entries.pop_back();
    const auto places = places_of(inputs);
    std::vector<std::string_view> kept;
    for (const Entry& entry : entries) {
      if (const auto place = places.find(entry.path); place != places.end()) {
        if (entry.has_failed || !place->second) continue;
        done[*place->second] = true;
      }
      kept.push_back(entry.text);
    }
    job_.write(record);
    keep_only(kept, text);
  });
  return done;
}

void JsonlFile::keep_only(std::span<const std::string_view> parts, std::string_view all) {
  const auto has_gap = [](std::string_view a, std::string_view b) { return a.end() != b.begin(); };
  if (parts.empty()) return file_.value().cut_to(0);
  if (parts.front().begin() == all.begin() && std::ranges::adjacent_find(parts, has_gap) == parts.end())
    return file_.value().cut_to(parts.back().end() - all.begin());

  TemporaryFile partial(path_.parent_path());
  File copy = File::claim(partial.path());
  for (const std::string_view part : parts) copy.write(part);
  fs::permissions(partial.path(), fs::status(path_).permissions());
  copy.flush();
  partial.rename(path_);
  file_.emplace(std::move(copy));
}

void JsonlFile::write(std::string_view line) const {
  concerning(name(), ErrorKind::output,
             [&] { is_standard_output_ ? file_.value().write(line) : file_.value().append_whole(line); });
}

void JsonlFile::mark_end() {
  if (path_.empty()) return;
  job_.end = file_.value().size();
  job_.write(JobRecord::path_beside(path_));
}

}  // namespace tercel
