#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tercel {

/// A few names, as in {"Add", "Mul"}. It only borrows them, so use it for parameters and constant tables.
using Words = std::initializer_list<const char*>;

/// Constant rows that hold Words. In a `std::array` those would not outlive its initialiser.
template <class Row>
using Table = Row[];  // NOLINT(modernize-avoid-c-arrays)

constexpr bool is_one_of(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

}  // namespace tercel
