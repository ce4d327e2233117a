#include "fetch/official.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/environment.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/zip_archive.h"
#include "fetch/download.h"
#include "fetch/url.h"

namespace tercel {
namespace {

constexpr std::string_view kRelease = "https://github.com/ultralytics/assets/releases/download/v8.4.0";

/// The names are a series, then one of its sizes, then one of its endings.
struct Series {
  std::string_view start;
  std::string_view sizes;
  Words endings;
};

constexpr Table<Series> kSeries{
    {"yolo26",
     "nsmlx",
     {"", "-seg", "-sem", "-depth", "-cls", "-pose", "-obb", "-sem-ade20k", "-distill", "-objv1-150", "-objv1-seg"}},
    {"yolo12", "nsmlx", {""}},
    {"yolo11", "nsmlx", {"", "-seg", "-cls", "-pose", "-obb"}},
    {"yolo11", "n", {"-grayscale"}},
    {"yolov10", "nsmblx", {""}},
    {"yolov9", "tsmce", {""}},
    {"yolov9", "ce", {"-seg"}},
    {"yolov8", "nsmlx", {"", "-seg", "-cls", "-pose", "-obb", "-oiv7"}},
    {"yolov8", "x", {"-pose-p6"}},
    {"yolov5", "nsmlx", {"u", "6u"}},
    {"yolov", "3", {"u", "-sppu", "-tinyu"}},
    {"rtdetr-", "lx", {""}},
};

bool is_official(std::string_view stem) {
  return std::ranges::any_of(kSeries, [&](const Series& series) {
    const std::size_t size = series.start.size();
    return stem.starts_with(series.start) && stem.size() > size &&
           series.sizes.find(stem[size]) != std::string_view::npos && is_one_of(stem.substr(size + 1), series.endings);
  });
}

void fetch(const std::string& url, const fs::path& target, const LoadOptions& options) {
  if (is_switched_on("YOLO_OFFLINE")) fail(ErrorKind::model, "YOLO_OFFLINE is set");
  make_folders(target.parent_path());
  const auto file = download({.url = url,
                              .folder = target.parent_path(),
                              .attempts = kModelAttempts,
                              .name = target.filename().string(),
                              .on_progress = options.on_download,
                              .stop = options.stop});
  // The release has no checksums. This keeps a proxy's login page, or a reply cut short, from taking the name.
  concerning("the server's reply is not a whole checkpoint", ErrorKind::model,
             [&] { ZipArchive(MappedFile(File::open(file->path(), ErrorKind::model)).bytes()); });
  file->rename(target);
}

/// The published file that a name means: "yolo11n" is "yolo11n.pt", and "yolov5n.pt" is "yolov5nu.pt".
std::optional<std::string> official_file_name(std::string_view name) {
  const std::string stem(name.ends_with(".pt") ? name.substr(0, name.size() - 3) : name);
  if (is_official(stem)) return stem + ".pt";
  if (is_official(stem + "u")) return stem + "u.pt";
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> ultralytics_folder(const std::string& setting) {
  std::optional<fs::path> folder = environment("YOLO_CONFIG_DIR");
  if (!folder) folder = user_folder("XDG_CONFIG_HOME", ".config");
  try {
    return nlohmann::json::parse(read_text(folder.value() / "Ultralytics/settings.json", ErrorKind::model))
        .at(setting)
        .get<std::string>();
  } catch (const std::exception&) {
    return std::nullopt;  // They are another program's settings, and it may not be there.
  }
}

std::optional<fs::path> find_official_weights(const fs::path& path, const LoadOptions& options) {
  const std::optional<std::string> name = official_file_name(path.filename().string());
  if (!name) return std::nullopt;
  fs::path target = fs::absolute(path).replace_filename(*name);
  if (fs::exists(target)) return target;
  if (const auto folder = ultralytics_folder("weights_dir");
      folder && !path.has_parent_path() && fs::exists(*folder / *name))
    return *folder / *name;

  std::string url = environment("TERCEL_ASSETS_URL").value_or(std::string(kRelease));
  url.append(url.ends_with('/') ? "" : "/").append(*name);
  try {
    fetch(url, target, options);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    fail_as_missing(ErrorKind::model,
                    "no such file, and it could not be fetched: {}. Download {} yourself, and put it at {}",
                    error.what(), public_name(url), target.string());
  }
  warn("{} is Ultralytics' work, under the AGPL-3.0 licence: see https://ultralytics.com/license", *name);
  return target;
}

}  // namespace tercel
