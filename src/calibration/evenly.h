#pragma once

#include <vector>

namespace tercel {

/// At most this many of the items, at even distances from the first on.
template <class Item>
std::vector<Item> evenly(std::vector<Item> items, std::size_t most) {
  if (items.size() <= most) return items;
  std::vector<Item> chosen;
  chosen.reserve(most);
  for (std::size_t i = 0; i < most; ++i) chosen.push_back(std::move(items[i * items.size() / most]));
  return chosen;
}

}  // namespace tercel
