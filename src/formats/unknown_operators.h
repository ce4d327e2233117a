#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace tercel {

/// Collects the operators that an importer lacks, so that the user hears of all at once.
class UnknownOperators {
 public:
  void add(std::string_view name) { ++counts_[std::string(name)]; }

  void refuse_if_any() const {
    std::vector<std::string> entries;
    entries.reserve(counts_.size());
    for (const auto& [name, count] : counts_) entries.push_back(fmt::format("{} ({})", name, count));
    if (!entries.empty())
      fail(ErrorKind::model, "it has operators that Tercel does not convert: {}", fmt::join(entries, ", "));
  }

 private:
  std::map<std::string, int> counts_;
};

}  // namespace tercel
