#include "spec/class_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {

std::vector<int> labels_named(const std::string& name, std::span<const std::string> names) {
  const bool is_exact = std::ranges::find(names, name) != names.end();
  std::vector<int> labels;
  for (int label = 0; label < std::ssize(names); ++label) {
    if (is_exact ? names[label] == name : lowercase(names[label]) == lowercase(name)) labels.push_back(label);
  }
  if (!labels.empty()) return labels;
  if (const std::optional<int> label = parse_number<int>(name); label && *label >= 0 && *label < std::ssize(names))
    return {*label};
  constexpr std::size_t kMostNamed = 10;
  const std::string guess = did_you_mean(name, names);
  const std::string some =
      fmt::format(" It has {}{}", fmt::join(names.first(std::min(names.size(), kMostNamed)), ", "),
                  names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "");
  fail(ErrorKind::argument, "the model has no class '{}'.{}", name, guess.empty() ? some : guess);
}

std::vector<int> with_named(std::vector<int> labels, std::span<const std::string> wanted,
                            std::span<const std::string> names) {
  for (const std::string& name : wanted) {
    std::ranges::copy(concerning("classes", ErrorKind::argument, [&] { return labels_named(name, names); }),
                      std::back_inserter(labels));
  }
  return labels;
}

}  // namespace tercel
