#include "evaluation/class_match.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include <numeric>
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace tercel {
namespace {

using Names = std::vector<std::string>;

std::string plain_spelling(const std::string& name) {
  std::string spelling = lowercase(trim(name));
  std::ranges::replace(spelling, '_', ' ');
  return spelling;
}

std::vector<int> match_names(const Names& of_dataset, const Names& of_model) {
  constexpr std::size_t kMostNamed = 5;
  std::multimap<std::string, int> known;
  for (int label = 0; const std::string& name : of_model) known.emplace(plain_spelling(name), label++);
  std::vector<int> labels;
  Names lacking;
  for (const std::string& name : of_dataset) {
    const std::size_t count = known.count(plain_spelling(name));
    if (count > 1)
      fail(ErrorKind::argument, "the model has {} classes named '{}'; by_name=False matches them in order", count,
           name);
    labels.push_back(count == 1 ? known.find(plain_spelling(name))->second : -1);
    if (count == 0) lacking.push_back(name);
  }
  const auto named =
      fmt::format("'{}'{}", fmt::join(std::span(lacking).first(std::min(lacking.size(), kMostNamed)), "', '"),
                  lacking.size() > kMostNamed ? fmt::format(" and {} more", lacking.size() - kMostNamed) : "");
  if (lacking.size() == of_dataset.size())
    fail(ErrorKind::argument, "the model has none of its classes ({}); by_name=False matches them in order", named);
  if (!lacking.empty()) warn("the model has no class {}, so those labels are left out", named);
  return labels;
}

std::vector<int> match_numbers(const Names& of_dataset, const Names& of_model, bool has_spare) {
  const auto is_same = [](const std::string& a, const std::string& b) {
    return lowercase(a) == lowercase(b) || a.starts_with("class_") || b.starts_with("class");  // Placeholders.
  };
  const auto [name, other] = std::ranges::mismatch(of_dataset, of_model, is_same);
  if (of_dataset.size() != of_model.size() && (!has_spare || of_dataset.size() + 1 != of_model.size())) {
    warn("the dataset's classes do not fit the model: it has {}, and the model {}{}", of_dataset.size(),
         of_model.size(), of_dataset.size() > of_model.size() ? "; labels of the others are left out" : "");
  }
  if (name != of_dataset.end() && other != of_model.end()) {
    warn(
        "the dataset's classes do not fit the model: class {} is '{}' there and '{}' in the model, and they are "
        "compared by number{}",
        name - of_dataset.begin(), *name, *other, has_spare ? "" : "; by_name=True matches their names");
  }
  std::vector<int> labels(of_dataset.size(), -1);
  std::iota(labels.begin(), labels.begin() + std::min(std::ssize(labels), std::ssize(of_model)), 0);
  return labels;
}

}  // namespace

std::vector<int> match_classes(const Names& of_dataset, const Names& of_model, bool by_name, bool has_spare) {
  return by_name ? match_names(of_dataset, of_model) : match_numbers(of_dataset, of_model, has_spare);
}

}  // namespace tercel
