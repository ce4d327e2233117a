#include "sinks/job/earlier_lines.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel {
namespace {

using Json = nlohmann::json;

EarlierInput read_line(std::string_view line, std::size_t number) {
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) { return depth <= 1; };
  try {
    const Json json = Json::parse(line, is_shallow);
    const bool has_failed = json.contains("error");
    return {{json.at("path"), json.value("id", "")}, line,        json.value("saved_as", ""),
            json.value("frame", std::int64_t{0}),    !has_failed, !has_failed};
  } catch (const Json::exception&) {
    fail(ErrorKind::output, "line {} is not one of Tercel's results", number);
  }
}

/// A video that is listed twice starts again at its first frame.
bool continues(const EarlierInput& video, const EarlierInput& line) {
  return video.last_frame > 0 && video.name.key() == line.name.key() &&
         (line.last_frame > video.last_frame || !line.has_results);
}

void mark_cut_videos(std::vector<EarlierInput>& inputs, std::string_view text, const JobRecord& record) {
  if (!inputs.empty() && inputs.back().last_frame > 0) {
    EarlierInput& last = inputs.back();
    if (record.end != static_cast<std::size_t>(last.text.end() - text.begin())) last.is_finished = false;
  }
  std::set<std::string> cut_off = record.cut_off;
  for (EarlierInput& input : std::views::reverse(inputs)) {
    if (cut_off.erase(input.name.key()) > 0) input.is_finished = false;
  }
}

/// With links and ".." resolved, so that all spellings of a path are equal. Empty for a URL.
std::string real_path(const std::string& location) {
  std::error_code unreadable;
  return is_url(location) ? "" : fs::weakly_canonical(location, unreadable).string();
}

/// Pairs the inputs and the earlier ones that are still alone, by one kind of name after another.
class Matcher {
 public:
  Matcher(std::span<const Input> inputs, std::span<const EarlierInput> earlier)
      : inputs_(inputs), earlier_(earlier), matches_(inputs.size()), is_taken_(earlier.size()) {}

  /// An empty name matches nothing.
  void match_by(auto name_of_input, auto name_of_earlier) {
    if (std::ranges::count(matches_, nullptr) == 0) return;
    std::unordered_map<std::string, std::vector<std::size_t>> alone;  // Each list has its first last.
    for (std::size_t i = earlier_.size(); i-- > 0;) {
      if (!is_taken_[i]) alone[name_of_earlier(earlier_[i])].push_back(i);
    }
    alone.erase("");
    for (std::size_t i = 0; i < inputs_.size() && !alone.empty(); ++i) {
      const auto found = matches_[i] == nullptr ? alone.find(name_of_input(inputs_[i].name())) : alone.end();
      if (found == alone.end()) continue;
      matches_[i] = &earlier_[found->second.back()];
      is_taken_[found->second.back()] = true;
      found->second.pop_back();
      if (found->second.empty()) alone.erase(found);
    }
  }

  std::vector<const EarlierInput*> matches() && { return std::move(matches_); }

 private:
  std::span<const Input> inputs_;
  std::span<const EarlierInput> earlier_;
  std::vector<const EarlierInput*> matches_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::vector<EarlierInput> read_earlier_inputs(std::string_view text, const JobRecord& record) {
  std::vector<EarlierInput> inputs;
  std::string_view rest = text;
  std::size_t number = 0;
  for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    const std::string_view whole = rest.substr(0, end + 1);
    rest.remove_prefix(whole.size());
    ++number;
    if (trim(whole).empty()) continue;
    EarlierInput line = read_line(whole, number);
    if (inputs.empty() || !continues(inputs.back(), line)) {
      inputs.push_back(std::move(line));
      continue;
    }
    EarlierInput& video = inputs.back();
    video.text = {video.text.begin(), whole.end()};
    video.last_frame = std::max(video.last_frame, line.last_frame);
    video.is_finished = video.is_finished && line.is_finished;
  }
  mark_cut_videos(inputs, text, record);
  return inputs;
}

std::vector<const EarlierInput*> match_inputs(std::span<const Input> inputs, std::span<const EarlierInput> earlier,
                                              const JobRecord& record) {
  const auto key_of = [](const EarlierInput& input) { return input.name.key(); };
  Matcher matcher(inputs, earlier);
  matcher.match_by([&](const std::string& location) { return line_name(location, record.salt).key(); }, key_of);

  if (record.has_lines_of_version_1) {
    std::unordered_map<std::string, int> uses;  // A path that several inputs share is nobody's.
    for (const Input& input : inputs) ++uses[path_in_version_1(input.name())];
    const auto own_path = [&](const std::string& location) {
      const std::string path = path_in_version_1(location);
      return uses[path] == 1 ? path : "";
    };
    matcher.match_by(own_path, key_of);
  }

  matcher.match_by(real_path, [](const EarlierInput& input) { return real_path(input.name.key()); });
  return std::move(matcher).matches();
}

}  // namespace tercel
