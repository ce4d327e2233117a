#include "base/cache.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/digest.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel {

// An entry is its content, and then the fingerprint of its key and content.
std::optional<Cache> Cache::named(std::string_view name, const fs::path& chosen) {
  if (chosen.empty() && !user_folder("XDG_CACHE_HOME", ".cache")) return std::nullopt;
  return Cache(cache_folder(chosen) / name);
}

std::optional<std::string> Cache::load(const std::string& key) const {
  try {
    const MappedFile entry(File::open(folder_ / key, ErrorKind::model));
    const std::span<const std::uint8_t> bytes = entry.bytes();
    const std::string_view content = as_text(bytes).substr(0, bytes.size() - std::min(bytes.size(), key.size()));
    if (as_text(bytes).substr(content.size()) != fingerprint({key, content})) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(folder_ / key, fs::file_time_type::clock::now(), read_only);
    return std::string(content);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Cache::store(const std::string& key, std::string_view content) const {
  if (content.size() > limits::kCacheBytes.value() / 2) return;
  try {
    make_folders(folder_);
    TemporaryFile partial(folder_);
    const File file = File::create(partial.path());
    file.write(content);
    file.write(fingerprint({key, content}));
    partial.rename(folder_ / key);
    make_room();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run computes it again.
  }
}

void Cache::make_room() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    std::error_code gone;  // Another process may be making room too.
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone) entries.emplace_back(entry.last_write_time(gone), size, entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::uintmax_t total = 0; const auto& [time, size, path] : entries) {
    total += size;
    if (total > limits::kCacheBytes.value()) fs::remove(path);
  }
}

}  // namespace tercel
