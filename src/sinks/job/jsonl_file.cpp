#include "sinks/job/jsonl_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace tercel {

JsonlFile::JsonlFile(std::string location, Job job) : location_(std::move(location)), job_(std::move(job)) {
  concerning(name(), ErrorKind::output, [&] {
    std::error_code reported_next;
    if (location_ != "-") fs::create_directories(fs::absolute(location_).parent_path(), reported_next);
    file_.emplace(location_ == "-" ? File::standard_output() : File::claim(location_));
    is_standard_output_ = file_->identity() == File::standard_output().identity();
    if (is_standard_output_ || !fs::is_regular_file(location_)) return;
    path_ = fs::canonical(location_);
    record_ = JobRecord::of(job_);
  });
}

void JsonlFile::drop_record() {
  std::error_code read_only;
  fs::remove(JobRecord::path_beside(std::exchange(path_, {})), read_only);
}

void JsonlFile::start_anew() {
  if (path_.empty()) return;
  concerning(name(), ErrorKind::output, [&] { file_.value().cut_to(0); });
  try {
    record_.write(JobRecord::path_beside(path_));
  } catch (const Error& error) {
    warn("skip_done will not be able to continue this run: {}", error.what());
    drop_record();  // An earlier run's is now untrue.
  }
}

JsonlFile::Resumed JsonlFile::resume(std::span<const Input> inputs) {
  return concerning(name(), ErrorKind::output, [&] {
    if (path_.empty()) fail(ErrorKind::argument, "skip_done needs a file that it can read again");
    if (file_.value().size() == 0) {
      start_anew();
      return Resumed{std::vector<bool>(inputs.size())};
    }
    const fs::path record = JobRecord::path_beside(path_);
    if (!FileIdentity::of(record)) {
      fail(ErrorKind::argument, "{} is not beside it, so the model and keys of its lines are unknown",
           record.filename().string());
    }
    JobRecord earlier = JobRecord::read(record);
    if (const std::string difference = earlier.difference(job_); !difference.empty())
      fail(ErrorKind::argument, "its lines were made with {}. Undo that change, or write to another file", difference);
    return continue_from(std::move(earlier), inputs);
  });
}

void JsonlFile::append() {
  if (path_.empty() || file_.value().size() == 0) return start_anew();
  concerning(name(), ErrorKind::output, [&] {
    const fs::path record = JobRecord::path_beside(path_);
    if (!FileIdentity::of(record)) return drop_record();
    JobRecord earlier = JobRecord::read(record);
    if (!earlier.difference(job_).empty()) return drop_record();  // No one set of keys made all its lines.
    if (earlier.end == file_.value().size()) {
      record_ = std::move(earlier);  // Nothing is half done, so the lines need not be read.
    } else {
      continue_from(std::move(earlier), {});
    }
  });
}

JsonlFile::Resumed JsonlFile::continue_from(JobRecord earlier, std::span<const Input> inputs) {
  earlier.keys = record_.keys;
  record_ = std::move(earlier);
  const MappedFile mapped(File::open(path_, ErrorKind::output));
  const std::string_view text = as_text(mapped.bytes());
  std::vector<EarlierInput> all = read_earlier_inputs(text, record_);

  Resumed resumed;
  std::vector<bool> is_tried_again(all.size());
  for (const EarlierInput* match : match_inputs(inputs, all, record_)) {
    resumed.done.push_back(match != nullptr && match->is_finished);
    if (match != nullptr && !match->is_finished) is_tried_again[match - all.data()] = true;
  }
  std::set<std::string> still_cut_off;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_cut_off = all[i].last_frame > 0 && !all[i].is_finished;
    if (is_cut_off) record_.cut_off.insert(all[i].name.key());
    if (is_tried_again[i]) continue;
    if (is_cut_off) still_cut_off.insert(all[i].name.key());
    resumed.kept.push_back(std::move(all[i]));
  }

  // Wherever the run is killed, the record is true of the file.
  record_.write(JobRecord::path_beside(path_));
  keep_only(resumed.kept, text);
  record_.cut_off = std::move(still_cut_off);
  mark_end();
  for (EarlierInput& input : resumed.kept) input.text = {};
  return resumed;
}

void JsonlFile::keep_only(std::span<const EarlierInput> parts, std::string_view all) {
  const auto has_gap = [](const EarlierInput& a, const EarlierInput& b) { return a.text.end() != b.text.begin(); };
  if (parts.empty()) return file_.value().cut_to(0);
  if (parts.front().text.begin() == all.begin() && std::ranges::adjacent_find(parts, has_gap) == parts.end())
    return file_.value().cut_to(parts.back().text.end() - all.begin());

  TemporaryFile partial(path_.parent_path());
  File copy = File::claim(partial.path());
  for (const EarlierInput& part : parts) copy.write(part.text);
  fs::permissions(partial.path(), fs::status(path_).permissions());
  copy.flush();
  partial.rename(path_);
  file_.emplace(std::move(copy));
}

std::optional<LineName> JsonlFile::name_of(const Input& input) const {
  return path_.empty() ? std::nullopt : std::optional(line_name(input.name(), record_.salt));
}

void JsonlFile::write(std::string_view line) const {
  concerning(name(), ErrorKind::output, [&] { file_.value().append_whole(line); });
}

void JsonlFile::mark_end() {
  if (path_.empty()) return;
  record_.end = file_.value().size();
  record_.write(JobRecord::path_beside(path_));
}

}  // namespace tercel
