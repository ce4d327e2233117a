#include "formats/synsets.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

namespace tercel {
namespace {

struct Synset {
  std::string_view code;
  std::string_view lemma;
};

// The first match counts, so the four that share their lemma with another class come first.
constexpr auto kSynsets = std::to_array<Synset>({
    {"n02012849", "crane (bird)"},
    {"n03126707", "crane (machine)"},
    {"n03710637", "maillot (tights)"},
    {"n03710721", "maillot (tank suit)"},
#include "imagenet_synsets.inc"
});

}  // namespace

void translate_synsets(std::vector<std::string>& names) {
  if (names.empty() || !names.front().starts_with("n0")) return;
  for (std::string& name : names) {
    const auto* found = std::ranges::find(kSynsets, name, &Synset::code);
    if (found == kSynsets.end()) continue;
    name = found->lemma;
    std::ranges::replace(name, ' ', '_');
  }
}

std::vector<std::string> imagenet_names() {
  constexpr std::size_t kClasses = 1000;
  std::vector<std::string> names;
  for (const Synset& synset : std::span(kSynsets).last(kClasses)) names.emplace_back(synset.code);
  translate_synsets(names);
  return names;
}

}  // namespace tercel
