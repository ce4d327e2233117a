#include <algorithm>
#include <tuple>

#include "tasks/layouts/layouts.h"

namespace tercel {

Candidates read_one_to_one(const HeadOutput& output, std::size_t anchors, const Selection& selection) {
  Candidates found = read_raw(output, selection.conf);
  const std::optional<HeadLayout::Exported>& exported = output.head.exported;
  if (!(exported ? exported->agnostic : selection.agnostic)) repeat_for_each_class(found, output, selection.conf);

  // The head gives this many before `classes` has its say. One more than max_det tells that there were too many.
  constexpr std::size_t kFewestPairs = 300;
  const std::size_t wanted =
      exported ? exported->pairs : std::max(selection.max_det, kFewestPairs) + (selection.classes ? 0 : 1);
  const std::size_t count = std::min({wanted, anchors, found.boxes.size()});
  std::ranges::partial_sort(found.boxes, found.boxes.begin() + static_cast<std::ptrdiff_t>(count), {},
                            [](const Candidate& each) { return std::tuple(-each.score, each.row, each.label); });
  found.boxes.resize(count);
  return found;
}

}  // namespace tercel
