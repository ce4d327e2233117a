#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tercel {

/// Things that can be computed again, in a folder that any number of processes may share or delete. An entry appears
/// whole or not at all. One that is damaged counts as absent, and a folder that cannot be written keeps nothing. Past
/// `limits::kCacheBytes`, those that have gone unused the longest are removed.
class Cache {
 public:
  explicit Cache(std::filesystem::path folder) : folder_(std::move(folder)) {}
  /// In a folder of this name, under `cache_folder(chosen)`. Nothing if there is no place for that.
  static std::optional<Cache> named(std::string_view name, const std::filesystem::path& chosen);

  /// Keys are fingerprints.
  std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, std::string_view content) const;

 private:
  void make_room() const;

  std::filesystem::path folder_;
};

}  // namespace tercel
