#include "evaluation/splits.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "base/zip_archive.h"
#include "fetch/official.h"
#include "media/files.h"
#include "media/glob.h"
#include "media/list_file.h"

namespace tercel {
namespace {

bool is_there(const fs::path& path) { return FileIdentity::of(path).has_value(); }

/// For what was written on Windows.
std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

void add_pictures(const fs::path& folder, std::vector<FileIdentity>& above, std::vector<fs::path>& pictures) {
  const std::optional<FileIdentity> identity = FileIdentity::of(folder);
  if (!identity || std::ranges::count(above, *identity) > 0) return;  // A link that leads in a circle.
  above.push_back(*identity);
  for_each_visible(folder, [&](const fs::directory_entry& entry) {
    std::error_code unreadable;
    if (entry.is_directory(unreadable)) {
      add_pictures(entry.path(), above, pictures);
    } else if (is_picture_name(entry.path().string())) {
      pictures.push_back(entry.path());
    }
  });
  above.pop_back();
}

/// In the order in which they are tried. The last is the YAML's own folder.
std::vector<fs::path> possible_roots(const fs::path& yaml, const Value& keys) {
  const fs::path home = fs::absolute(yaml).parent_path();
  const Value* path = keys.find("path");
  if (path == nullptr) return {home};
  const fs::path root = with_slashes(path->text());
  return {fs::absolute(root), home / root, ultralytics_folder("datasets_dir").value_or(fs::absolute("datasets")) / root,
          home};
}

fs::path locate_part(const std::vector<fs::path>& roots, const std::string& part) {
  for (const fs::path& root : roots) {
    // Roboflow writes ../valid/images for what lies beside the YAML.
    for (const std::string& spelling : {part, part.substr(part.starts_with("../") ? 3 : 0)}) {
      if (!is_there(root / spelling)) continue;
      if (roots.size() > 1 && &root == &roots.back())
        warn("the dataset is not at its 'path', so it is taken from beside its YAML");
      return (root / spelling).lexically_normal();
    }
  }
  fail(ErrorKind::input, "{} does not exist, and Tercel downloads no dataset",
       (roots.front() / part).lexically_normal().string());
}

}  // namespace

std::vector<std::string> spellings_of(const std::string& split) {
  if (!is_one_of(split, {"val", "validation", "valid"})) return {split};
  return {split, "val", "validation", "valid"};
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<FileIdentity> above;
  std::vector<fs::path> pictures;
  add_pictures(folder, above, pictures);
  std::ranges::sort(pictures, {}, &fs::path::native);
  return pictures;
}

bool has_own_pictures(const fs::path& folder) {
  bool has_any = false;
  for_each_visible(folder,
                   [&](const fs::directory_entry& entry) { has_any |= is_picture_name(entry.path().string()); });
  return has_any;
}

std::vector<fs::path> locate_split(const fs::path& yaml, const Value& keys, const Value& value) {
  const std::vector<fs::path> roots = possible_roots(yaml, keys);
  std::vector<fs::path> parts;
  for (const Value& part : value.kind() == Value::Kind::list ? value.items() : std::vector{value})
    parts.push_back(locate_part(roots, with_slashes(part.text())));
  return parts;
}

bool has_split(const fs::path& yaml, const Value& keys, const Value& value) {
  const WarningScope silence([](std::string_view /*warning*/) {});
  try {
    return !locate_split(yaml, keys, value).empty();
  } catch (const Error&) {
    return false;
  }
}

std::vector<fs::path> pictures_of(const fs::path& part) {
  if (fs::is_directory(part)) return pictures_in(part);
  std::vector<fs::path> pictures;
  for (const std::string& entry : parse_text_list(read_text(part, ErrorKind::input))) {
    const fs::path path = with_slashes(entry);
    const bool is_from_here = !path.native().starts_with("./") && is_there(path);
    pictures.push_back((is_from_here ? fs::absolute(path) : part.parent_path() / path).lexically_normal());
  }
  return pictures;
}

fs::path beside(const fs::path& picture, const fs::path& folder, std::string_view suffix) {
  constexpr std::string_view kImages = "/images/";
  std::string path = picture.string();
  const std::size_t at = path.rfind(kImages);
  if (at != std::string::npos) path.replace(at + 1, kImages.size() - 2, folder.string());
  return fs::path(path).replace_extension(suffix);
}

bool is_yaml(const fs::path& file) { return is_one_of(lowercase(file.extension().string()), {".yaml", ".yml"}); }

std::vector<std::string> yamls_in(const fs::path& folder) {
  std::vector<std::string> yamls;
  for_each_visible(folder, [&](const fs::directory_entry& entry) {
    if (is_yaml(entry.path())) yamls.push_back(entry.path().filename());
  });
  std::ranges::sort(yamls);
  return yamls;
}

fs::path dataset_root(const fs::path& folder) {
  std::vector<fs::path> folders;
  for_each_visible(folder, [&](const fs::directory_entry& entry) {
    if (entry.is_directory()) folders.push_back(entry.path());
  });
  const bool is_wrapper = yamls_in(folder).empty() && folders.size() == 1 && !fs::is_symlink(folders.front());
  return is_wrapper ? dataset_root(folders.front()) : folder;
}

fs::path find_yaml(const fs::path& folder) {
  const fs::path root = dataset_root(folder);
  const std::vector<std::string> yamls = yamls_in(root);
  if (yamls.empty()) fail(ErrorKind::input, "there is no dataset's YAML in it");
  if (yamls.size() > 1) fail(ErrorKind::input, "it holds {}; name one of them", fmt::join(yamls, ", "));
  return root / yamls.front();
}

std::shared_ptr<TemporaryFolder> unpack_if_archive(const fs::path& location) {
  if (lowercase(location.extension().string()) != ".zip") return nullptr;
  auto unpacked = std::make_shared<TemporaryFolder>();
  const fs::path& folder = unpacked->path();
  const MappedFile file(File::open(location, ErrorKind::input));
  const ZipArchive zip(file.bytes());
  std::size_t room = limits::kDatasetGrowth * file.bytes().size();
  for (const std::string& name : zip.names()) {
    const fs::path path = fs::path(with_slashes(name)).lexically_normal();
    if (!path.has_filename() || *path.begin() == "__MACOSX") continue;
    if (path.is_absolute() || *path.begin() == "..")
      fail(ErrorKind::input, "its entry {} leads out of the archive", name);
    if (zip.size(name) > room)
      fail(ErrorKind::limit, "it unpacks to more than {} times its size; unpack it yourself", limits::kDatasetGrowth);
    const std::string bytes = zip.read(name, limits::kPictureBytes);
    room -= bytes.size();
    make_folders((folder / path).parent_path());
    File::create(folder / path).write(bytes);
  }
  return unpacked;
}

}  // namespace tercel
