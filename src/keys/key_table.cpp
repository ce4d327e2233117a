#include "keys/key_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace tercel {

int read_bits(const Value& value) {
  const std::string word = lowercase(value.text());
  if (is_one_of(word, "32 fp32 w32a32")) return 32;
  if (is_one_of(word, "16 fp16 w16a16")) return 16;
  if (is_one_of(word, "8 int8 w8a8 w8a16 w8a32")) return 8;
  fail(ErrorKind::argument, "expected 32, 16 or 8, but found '{}'", value.text());
}

void warn_of_other_modes_keys(std::string_view mode, std::vector<std::string> idle, const Arguments& arguments) {
  constexpr std::size_t kMostNamed = 8;
  std::erase_if(idle, [&](const std::string& key) { return !arguments.contains(key) || arguments.at(key).is_none(); });
  if (idle.empty()) return;
  const std::size_t named = std::min(idle.size(), kMostNamed);
  warn("keys of other modes have no effect in {}: {}{}", mode, fmt::join(std::span(idle).first(named), ", "),
       idle.size() > named ? fmt::format(" and {} more", idle.size() - named) : "");
}

}  // namespace tercel
