#include "media/files.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/linux/paths.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
#include "media/glob.h"
#include "media/list_file.h"

namespace tercel {
namespace {

using Files = std::vector<std::string>;
/// The places of a list's URLs in it, from 1.
using Entries = std::multimap<std::string, std::size_t>;

constexpr auto kPictureSuffixes = std::to_array<std::string_view>(
    {".avif", ".bmp", ".dng", ".heic", ".heif", ".jp2", ".jpeg", ".jpg", ".mpo", ".png", ".tif", ".tiff", ".webp"});
constexpr auto kVideoSuffixes = std::to_array<std::string_view>(
    {".asf", ".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ts", ".webm", ".wmv"});

constexpr Words kWebSchemes{"http", "https"};
constexpr Words kStreamSchemes{"rtmp", "rtmps", "rtp", "rtsp", "rtsps", "srt", "tcp", "udp"};

bool has_scheme(const std::string& location, Words schemes) {
  return is_url(location) && is_one_of(lowercase(location.substr(0, location.find(':'))), schemes);
}

std::string suffix_of(const fs::path& path) { return lowercase(path.extension().string()); }

bool is_media_name(const fs::path& path) { return is_picture_name(path.string()) || is_video_name(path.string()); }

/// False for a path that cannot be looked at, which then fails with that cause when it is opened.
bool is_absent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() == fs::file_type::not_found;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// ".." stays, since what comes before it may be a link.
fs::path tidy_absolute(const fs::path& path) {
  fs::path tidy;
  for (const fs::path& part : fs::absolute(path)) {
    if (!part.empty() && part != ".") tidy /= part;
  }
  return tidy;
}

bool holds_media(const fs::path& folder) {
  constexpr int kMostExamined = 10'000;  // A warning is not worth a walk through a whole disk.
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (int seen = 0; entry != fs::end(entry) && seen < kMostExamined; entry.increment(error), ++seen) {
    if (is_media_name(entry->path())) return true;
  }
  return false;
}

void add_folder(const fs::path& folder, Files& files) {
  bool passes_over = false;
  for_each_visible(folder, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_directory(ignored)) {
      passes_over = passes_over || holds_media(entry.path());
    } else if (is_media_name(entry.path())) {
      files.push_back(entry.path().string());
    }
  });
  if (passes_over) {
    warn("pictures or videos in the subfolders of {0} are passed over; source='{0}/**' includes them", folder.string());
  }
}

/// Adds what a file, folder or glob stands for. False if it is none of them.
bool add_path(const fs::path& given, Files& files) {
  const fs::path path = tidy_absolute(given);
  const std::size_t before = files.size();
  if (is_folder(path)) {
    add_folder(path, files);
    return true;
  }
  if (!is_absent(path)) {
    files.push_back(path.string());
  } else if (given.string().find('*') != std::string::npos) {
    for (std::string& match : expand_glob(path)) {
      const bool is_unreadable = match.ends_with('/');  // It fails in its turn.
      if (is_unreadable || (is_media_name(match) && !is_folder(match))) files.push_back(std::move(match));
    }
  }
  return files.size() > before;
}

void add_list(const fs::path& list, Files& files, Entries& entries) {
  std::size_t number = 0;
  const std::string text = read_text(list, ErrorKind::input);
  for (const std::string& entry : suffix_of(list) == ".csv" ? parse_csv_list(text) : parse_text_list(text)) {
    std::string portable = entry;
    std::ranges::replace(portable, '\\', '/');  // For a list that was written on Windows.
    ++number;
    if (is_url(entry)) {
      files.push_back(entry);
      entries.emplace(entry, number);
    } else if (!add_path(entry, files) && !add_path(list.parent_path() / entry, files) && !add_path(portable, files) &&
               !add_path(list.parent_path() / portable, files)) {
      files.push_back(tidy_absolute(list.parent_path() / entry).string());
    }
  }
}

[[noreturn]] void refuse_location(const std::string& location) {
  if (location.find('*') != std::string::npos) fail_as_missing(ErrorKind::input, "no picture or video matches");
  if (location == "screen") fail_as_missing(ErrorKind::input, "no such file, and Tercel does not read screens");
  refuse_missing(location, ErrorKind::input);
}

Files list_files(const std::string& location, Entries& entries) {
  if (has_scheme(location, kWebSchemes)) return {location};
  if (is_url(location))
    fail(ErrorKind::input, "Tercel reads only the URL schemes {} {}", fmt::join(kWebSchemes, " "),
         fmt::join(kStreamSchemes, " "));

  Files files;
  const bool is_list = suffix_of(location) == ".txt" || suffix_of(location) == ".csv";
  if (is_list && !is_absent(location) && !is_folder(location)) {
    add_list(location, files, entries);
  } else if (!add_path(location, files)) {
    refuse_location(location);
  }
  if (files.empty()) fail_as_missing(ErrorKind::input, "there is no picture or video in it");
  return files;
}

Files sorted_files(const std::string& location, Entries& entries) {
  if (location.empty()) fail(ErrorKind::argument, "the source is empty");
  Files files = concerning(public_name(location), ErrorKind::input, [&] { return list_files(location, entries); });
  std::ranges::sort(files);
  std::ranges::stable_partition(files, [](const std::string& file) { return !is_video_name(file); });
  return files;
}

bool is_camera(const std::string& location) {
  return (parse_number<unsigned>(location) && is_absent(location)) || location.starts_with(kCameraDevice) ||
         location.starts_with(kCameraLinks);
}

/// Entries are separated by blanks, but a line that names a file or starts with # is taken whole.
std::vector<Input> read_streams(const fs::path& list) {
  std::vector<Input> streams;
  const auto add_if_known = [&](const std::string& entry) {
    Files files;
    if (has_scheme(entry, kWebSchemes) || is_stream_url(entry) || is_camera(entry)) {
      files = {entry};
    } else if (!add_path(entry, files)) {
      add_path(list.parent_path() / entry, files);
    }
    for (std::string& file : files) streams.push_back(Input::stream(std::move(file)));
    return !files.empty();
  };
  for (std::string line : parse_text_list(read_text(list, ErrorKind::input))) {
    if (line.starts_with('#') || (!is_url(line) && add_if_known(line))) continue;
    std::ranges::replace(line, '\t', ' ');
    for (const std::string_view entry : split(line, ' ')) {
      if (!entry.empty() && !add_if_known(std::string(entry)))
        fail(ErrorKind::input, "entry {} is not a stream's URL, a camera or a file",
             streams.size() + 1);  // It may hold a password.
    }
  }
  if (streams.empty()) fail(ErrorKind::input, "there is no stream in it");
  for (std::size_t i = 0; i < streams.size(); ++i) streams[i].set_entry(i + 1);
  return streams;
}

}  // namespace

bool is_stream_url(const std::string& location) { return has_scheme(location, kStreamSchemes); }

bool may_be_stream_url(const std::string& location) {
  return has_scheme(location, kWebSchemes) &&
         (!is_media_name(file_name_of(location)) || suffix_of(file_name_of(location)) == ".ts");
}

bool is_picture_name(const std::string& location) {
  return std::ranges::count(kPictureSuffixes, suffix_of(file_name_of(location))) > 0;
}

bool is_video_name(const std::string& location) {
  return std::ranges::count(kVideoSuffixes, suffix_of(file_name_of(location))) > 0;
}

std::vector<std::string> find_files(const std::string& location) {
  Entries entries;
  return sorted_files(location, entries);
}

std::vector<Input> find_inputs(const std::string& location) {
  if (is_stream_url(location) || is_camera(location)) return {Input::stream(location)};
  if (!is_url(location) && suffix_of(location) == ".streams")
    return concerning(location, ErrorKind::input, [&] { return read_streams(location); });
  Entries entries;
  std::vector<Input> inputs;
  for (std::string& file : sorted_files(location, entries)) {
    const auto entry = entries.lower_bound(file);
    const bool is_listed = entry != entries.end() && entry->first == file;
    inputs.emplace_back(std::move(file)).set_entry(is_listed ? entries.extract(entry).mapped() : 0);
  }
  return inputs;
}

std::vector<Input> find_inputs(const std::string& location, std::size_t place) {
  std::vector<Input> inputs = find_inputs(location);
  for (Input& input : inputs) {
    if (input.entry() == 0) input.set_entry(place);
  }
  return inputs;
}

std::string result_path(const Input& input, std::size_t index) {
  if (input.name().empty()) return fmt::format("image{}.jpg", index);
  const std::string path = public_name(input.name());
  return is_masked(input.name()) ? fmt::format("{}#{}", path, input.entry() > 0 ? input.entry() : index + 1) : path;
}

}  // namespace tercel
