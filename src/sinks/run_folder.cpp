#include "sinks/run_folder.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
#include "media/frame.h"
#include "media/video.h"

namespace tercel {
namespace {

std::string numbered(std::string_view name, int number) {
  return number == 1 ? std::string(name) : fmt::format("{}-{}", name, number);
}

std::string with_frame(std::string_view stem, std::optional<std::int64_t> frame) {
  return frame ? fmt::format("{}_{}", stem, *frame) : std::string(stem);
}

/// "a" for "a_12".
std::optional<std::string> before_number(const std::string& stem) {
  const std::size_t mark = stem.find_last_not_of("0123456789");
  if (mark == std::string::npos || stem[mark] != '_' || mark + 1 == stem.size()) return std::nullopt;
  return stem.substr(0, mark);
}

fs::path wanted_folder(const FolderOptions& options, Task task) {
  const fs::path wanted =
      fs::absolute(options.save_dir.empty() ? "runs" / fs::path(to_string(task)) / options.project / options.name
                                            : options.save_dir);
  return wanted.has_filename() ? wanted : wanted.parent_path();
}

bool may_exist(const FolderOptions& options) { return !options.save_dir.empty() || options.exist_ok; }

fs::path create_run_folder(const FolderOptions& options, Task task) {
  fs::path wanted = wanted_folder(options, task);
  if (may_exist(options)) {
    make_folders(wanted);
    return wanted;
  }

  make_folders(wanted.parent_path());
  for (int number = 1;; ++number) {
    fs::path folder = numbered(wanted.string(), number);
    std::error_code error;
    if (fs::create_directory(folder, error)) return folder;
    if (error && error != std::errc::file_exists) make_folders(folder);  // Fails again, and says why.
  }
}

}  // namespace

std::string as_file_name(std::string_view text) {
  constexpr std::size_t kLongest = 200;  // Of the 255 bytes that file systems allow; numbers and a suffix follow.
  std::size_t length = std::min(text.size(), kLongest);
  while (length > 0 && length < text.size() && (as_bytes(text)[length] & 0xC0U) == 0x80U) --length;  // Not mid-letter.
  std::string name(text.substr(0, length));
  std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c == '\\' || c < 0x20 || c == 0x7F; }, '_');
  return name.find_first_not_of('.') == std::string::npos ? "_" + name : name;
}

std::string stem_of_file(std::string_view path) {
  const std::string name = file_name_of(path);
  if (name.empty()) return is_url(path) ? stem_of_stream(path) : "image";
  const std::size_t dot = name.rfind('.');
  return as_file_name(name.substr(0, dot == 0 ? std::string::npos : dot));
}

std::string stem_of_stream(std::string_view path) {
  const std::optional<Url> url = is_url(path) ? Url::parse(std::string(path)) : std::nullopt;
  if (!url) return is_url(path) ? "stream" : stem_of_file(path);
  std::string stem;  // The fragment is the tag that stands for the hidden parts.
  for (const char c : fmt::format("{}_{}_{}_{}", url->host, url->port, url->path, url->fragment)) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-';
    if (is_plain || (!stem.empty() && stem.back() != '_')) stem += is_plain ? c : '_';
  }
  if (stem.ends_with('_')) stem.pop_back();
  return as_file_name(stem);
}

fs::path new_picture_file(const fs::path& folder, std::string_view stem) {
  for (int number = 1;; ++number) {
    fs::path file = folder / (numbered(stem, number) + ".jpg");
    if (!FileIdentity::of(file)) return file;
  }
}

fs::path next_run_folder(const FolderOptions& options, Task task) {
  const std::string wanted = wanted_folder(options, task).string();
  int number = 1;
  while (!may_exist(options) && FileIdentity::of(numbered(wanted, number))) ++number;
  return numbered(wanted, number);
}

bool stays_jpeg(const Result& result) {
  const std::string suffix = lowercase(fs::path(file_name_of(result.path)).extension().string());
  return (result.frame && !is_page(*result.frame)) || is_one_of(suffix, {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"});
}

Suffixes suffixes_for(const SaveOptions& options) {
  return {options.codec == VideoCodec::mjpeg ? ".avi" : ".mp4", options.is_blurred};
}

RunFolder::RunFolder(const FolderOptions& options, Task task, ProtectedFiles inputs, EarlierCalls* earlier,
                     Suffixes suffixes)
    : inputs_(std::move(inputs)), earlier_(earlier), suffixes_(suffixes), path_(create_run_folder(options, task)) {
  concerning(path_.string(), ErrorKind::output, [&] { const TemporaryFile can_write(path_); });
}

bool RunFolder::replaces_input(fs::path picture) const {
  return inputs_.contains(picture) || (suffixes_.has_png && inputs_.contains(picture.replace_extension(".png")));
}

bool RunFolder::is_available(const std::string& stem, bool is_video) const {
  if (stems_.contains(stem)) return false;
  if (is_video) {
    return !numbered_picture_stems_.contains(stem) && !inputs_.contains(video(stem)) &&
           !inputs_.contains(incomplete_video(video(stem))) && !stems_.contains(stem + ".incomplete") &&
           !replaces_input(picture(stem, 1)) && !inputs_.any_in(frames_folder(stem));
  }
  const std::optional<std::string> base = before_number(stem);
  return !(base && video_stems_.contains(*base)) && !replaces_input(picture(stem)) &&
         !inputs_.contains(labels(stem, {}));
}

std::string RunFolder::next_available_stem(const std::string& wanted, bool is_video) {
  int& number = repeats_[wanted];
  std::string stem = numbered(wanted, ++number);
  while (!is_available(stem, is_video)) stem = numbered(wanted, ++number);
  return stem;
}

std::string RunFolder::claim_stem(const std::string& wanted, std::string_view path, bool is_video) {
  // Two URLs may differ only in what is hidden, so such a one is never taken for an earlier call's.
  const auto is_ours = [&](const std::string& stem) {
    if (earlier_ == nullptr) return true;
    return earlier_->claim(path_ / stem, path) && (!is_masked(path) || earlier_->is_first_to_write(path_ / stem));
  };
  std::string stem = next_available_stem(wanted, is_video);
  while (!is_ours(stem)) stem = next_available_stem(wanted, is_video);
  take_stem(stem, is_video);
  if (stem != wanted) warn("the name '{}' is taken, so the results of {} are saved as '{}'", wanted, path, stem);
  return stem;
}

void RunFolder::reserve_stem(std::string_view path, bool is_video) {
  take_stem(next_available_stem(stem_of_file(path), is_video), is_video);
}

void RunFolder::take_stem(const std::string& stem, bool is_video) {
  stems_.insert(stem);
  if (is_video) {
    video_stems_.insert(stem);
  } else if (const std::optional<std::string> base = before_number(stem)) {
    numbered_picture_stems_.insert(*base);
  }
}

fs::path RunFolder::picture(std::string_view stem, std::optional<std::int64_t> page) const {
  return path_ / (with_frame(stem, page) + ".jpg");
}

fs::path RunFolder::video(std::string_view stem) const { return path_ / fmt::format("{}{}", stem, suffixes_.video); }

fs::path RunFolder::frames_folder(std::string_view stem) const { return path_ / fmt::format("{}_frames", stem); }

fs::path RunFolder::frame(std::string_view stem, std::int64_t number) const {
  return frames_folder(stem) / (with_frame(stem, number) + ".jpg");
}

fs::path RunFolder::labels(std::string_view stem, std::optional<std::int64_t> frame) const {
  return labels_folder() / (with_frame(stem, frame) + ".txt");
}

fs::path RunFolder::features(std::string_view stem, std::optional<std::int64_t> frame, std::string_view layer) const {
  return path_ / with_frame(stem, frame) / (as_file_name(layer) + "_features.png");
}

fs::path RunFolder::tracks(std::string_view stem) const { return path_ / "mot" / fmt::format("{}.txt", stem); }

fs::path RunFolder::text(std::string_view stem, std::optional<std::int64_t> frame) const {
  return path_ / "text" / (with_frame(stem, frame) + ".txt");
}

fs::path RunFolder::tracks_of_pictures(int number) const { return path_ / (numbered("mot", number) + ".txt"); }

fs::path RunFolder::new_crop(std::string_view class_name, std::string_view stem,
                             std::optional<std::int64_t> frame) const {
  return new_picture_file(path_ / "crops" / as_file_name(class_name), with_frame(stem, frame));
}

void RunFolder::write(const fs::path& file, std::string_view bytes) const {
  inputs_.check(file);
  make_folders(file.parent_path());
  concerning(file.string(), ErrorKind::output, [&] { write_atomically(file, bytes); });
}

File RunFolder::open_lines(const fs::path& file, bool keeps_lines) const {
  inputs_.check(file);
  make_folders(file.parent_path());
  return concerning(file.string(), ErrorKind::output, [&] {
    File lines = File::append_to(file);
    if (!keeps_lines) lines.cut_to(0);
    return lines;
  });
}

void RunFolder::remove(const fs::path& file) const {
  if (!inputs_.contains(file)) concerning(file.string(), ErrorKind::output, [&] { fs::remove(file); });
}

}  // namespace tercel
