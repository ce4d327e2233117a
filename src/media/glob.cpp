#include "media/glob.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace tercel {
namespace {

/// Calls `visit` for each entry of a folder. Returns what stopped it, if anything did.
std::error_code for_each_entry(const fs::path& folder, auto visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) visit(*entry);
  return error;
}

bool is_hidden(const fs::directory_entry& entry) { return entry.path().filename().string().starts_with('.'); }

void match(const fs::path& base, fs::path::iterator part, const fs::path::iterator& end,
           std::vector<std::string>& found) {
  std::error_code ignored;
  if (part == end) {
    found.push_back(base.string());
    return;
  }
  const std::string pattern = part->string();
  const auto rest = std::next(part);
  // A folder such as "photos [2024]" is meant as it is written.
  const bool is_literal = pattern.find('*') == std::string::npos && fs::exists(base / pattern, ignored);
  if (is_literal) match(base / pattern, rest, end, found);
  if (is_literal || pattern.find_first_of("*?[") == std::string::npos || !fs::is_directory(base, ignored)) return;

  const bool any_depth = pattern == "**";
  if (any_depth) match(base, rest, end, found);
  const std::error_code error = for_each_entry(base, [&](const fs::directory_entry& entry) {
    if (!any_depth) {
      const bool matches = fnmatch(pattern.c_str(), entry.path().filename().c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0;
      if (matches) match(entry.path(), rest, end, found);
    } else if (!is_hidden(entry) && entry.is_directory(ignored) && !entry.is_symlink(ignored)) {
      match(entry.path(), part, end, found);
    } else if (!is_hidden(entry) && (rest == end || entry.is_directory(ignored))) {
      match(entry.path(), rest, end, found);
    }
  });
  if (error && base.filename() != "lost+found") found.push_back((base / "").string());  // Only root reads that one.
}

}  // namespace

std::vector<std::string> expand_glob(const fs::path& pattern) {
  const fs::path whole = fs::absolute(pattern);
  const fs::path parts = whole.relative_path();
  std::vector<std::string> found;
  match(whole.root_path(), parts.begin(), parts.end(), found);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

void for_each_visible(const fs::path& folder, const std::function<void(const fs::directory_entry&)>& visit) {
  const std::error_code error = for_each_entry(folder, [&](const fs::directory_entry& entry) {
    if (!is_hidden(entry)) visit(entry);
  });
  if (error) fail(ErrorKind::input, "{}", lowercase(error.message()));
}

}  // namespace tercel
