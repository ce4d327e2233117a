#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

namespace tercel {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_back(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t end = 0; (end = text.find_first_of("\r\n")) != std::string_view::npos;) {
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  lines.push_back(text);
  return lines;
}

std::string printable(std::string_view text) {
  const std::span<const std::uint8_t> bytes = as_bytes(text);
  std::string shown;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const bool c1_control = bytes[i] == 0xC2 && i + 1 < bytes.size() && bytes[i + 1] >= 0x80 && bytes[i + 1] < 0xA0;
    if (c1_control) ++i;
    if (c1_control || bytes[i] < 0x20 || bytes[i] == 0x7F) {
      shown += fmt::format("\\x{:02x}", bytes[i]);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string did_you_mean(std::string_view word, std::span<const std::string> choices) {
  constexpr std::size_t kMostShown = 3;
  constexpr std::size_t kShortestPart = 4;
  const std::string typed = lowercase(word);
  const std::size_t allowed = std::clamp<std::size_t>((typed.size() + 1) / 3, 1, 3);

  std::size_t best = allowed;
  std::vector<std::string_view> nearest;
  for (const std::string& choice : choices) {
    const std::string known = lowercase(choice);
    std::size_t distance = edit_distance(typed, known);
    // "confidence" for "conf", or "retina" for "retina_masks".
    const bool is_part = std::min(typed.size(), known.size()) >= kShortestPart &&
                         (typed.starts_with(known) || known.find(typed) != std::string::npos);
    if (is_part) distance = std::min(distance, allowed);
    if (distance < best) nearest.clear();
    best = std::min(best, distance);
    if (distance == best && nearest.size() < kMostShown) nearest.push_back(choice);
  }
  return nearest.empty() ? "" : fmt::format(" Did you mean '{}'?", fmt::join(nearest, "' or '"));
}

std::string to_utf8(std::u32string_view characters) { return std::filesystem::path(characters).string(); }

}  // namespace tercel
