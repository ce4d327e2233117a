#include "media/list_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

char find_separator(std::string_view text) {
  const std::string_view rows = trim(text);
  std::string unquoted;
  bool quoted = false;
  for (const char c : rows.substr(0, rows.find_first_of("\r\n"))) {
    quoted = quoted != (c == '"');
    if (!quoted) unquoted += c;
  }
  for (const char separator : {',', '\t', ';'}) {
    if (unquoted.find(separator) != std::string::npos) return separator;
  }
  return ',';
}

}  // namespace

std::vector<std::string> parse_text_list(std::string_view text) {
  std::vector<std::string> entries;
  for (const std::string_view line : split_lines(text)) {
    std::string_view entry = trim(line);
    // Windows' "Copy as path" adds the quotes.
    if (entry.size() >= 2 && entry.front() == '"' && entry.back() == '"') entry = entry.substr(1, entry.size() - 2);
    if (!entry.empty()) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<std::string> parse_csv_list(std::string_view text) {
  const char separator = find_separator(text);
  std::vector<std::string> cells;
  std::string cell;
  const auto end_cell = [&] {
    if (!trim(cell).empty()) cells.emplace_back(trim(cell));
    cell.clear();
  };

  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && text.substr(i).starts_with("\"\"")) {
      cell += text[i++];
    } else if (c == '"' && (quoted || trim(cell).empty())) {
      quoted = !quoted;
    } else if (!quoted && (c == separator || c == '\n' || c == '\r')) {
      end_cell();
    } else {
      cell += c;
    }
  }
  if (quoted)
    fail(ErrorKind::input, "a quote is never closed, before '{}'", cell.substr(0, cell.find_first_of("\r\n")));
  end_cell();
  if (!cells.empty() && lowercase(cells.front()) == "source") cells.erase(cells.begin());
  return cells;
}

}  // namespace tercel
