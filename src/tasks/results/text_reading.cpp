// From a recogniser's steps along one line to its text: greedy CTC decoding.

#include <algorithm>

#include "geometry/quad.h"
#include "geometry/shapes.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

using Symbols = std::vector<std::string_view>;

std::size_t best_of_all(std::span<const float> probabilities) {
  // They add up to 1, so one above a half is the best. Most steps are blanks, and the rest of their row is never read.
  const auto sure = std::ranges::find_if(probabilities, [](float probability) { return probability > 0.5F; });
  return (sure != probabilities.end() ? sure : std::ranges::max_element(probabilities)) - probabilities.begin();
}

bool starts_within(std::string_view symbol, std::string_view first, std::string_view last) {
  return symbol >= first && symbol.substr(0, last.size()) <= last;  // UTF-8 keeps the order of code points.
}

bool is_digit_or_latin(std::string_view symbol) {
  return starts_within(symbol, "0", "9") || starts_within(symbol, "A", "Z") || starts_within(symbol, "a", "z") ||
         starts_within(symbol, "\u00C0", "\u024F") || starts_within(symbol, "\u0660", "\u0669") ||
         starts_within(symbol, "\u06F0", "\u06F9");
}

bool is_right_to_left(std::string_view symbol) {
  return !is_digit_or_latin(symbol) &&
         (starts_within(symbol, "\u05D0", "\u08FF") || starts_within(symbol, "\uFB1D", "\uFDFF") ||
          starts_within(symbol, "\uFE70", "\uFEFC"));
}

/// A line is read from the left. One in Arabic or Hebrew is stored from the right, except for its numbers and Latin
/// words.
void put_in_logical_order(Symbols& symbols) {
  if (std::ranges::none_of(symbols, is_right_to_left)) return;
  std::ranges::reverse(symbols);
  for (auto first = symbols.begin();
       (first = std::find_if(first, symbols.end(), is_digit_or_latin)) != symbols.end();) {
    auto last = std::find_if(first, symbols.end(), is_right_to_left);
    while (!is_digit_or_latin(last[-1])) --last;
    std::reverse(first, last);
    first = last;
  }
}

}  // namespace

void add_text_reading(const Tensor& steps, const HeadLayout& head, const Selection& selection, Result& result) {
  Symbols symbols;
  double total = 0;
  std::size_t previous = 0;
  for (std::int64_t step = 0; step < steps.shape()[0]; ++step) {
    const std::span<const float> probabilities = steps[step].elements<const float>();
    const std::size_t best =
        selection.symbols.empty()
            ? best_of_all(probabilities)
            : std::ranges::max(selection.symbols, {}, [&](int symbol) { return probabilities[symbol]; });
    if (best != 0 && best != previous) {
      symbols.push_back(head.symbols[best]);
      total += probabilities[best];
    }
    previous = best;
  }
  const float score = symbols.empty() ? 0 : static_cast<float>(total / static_cast<double>(symbols.size()));
  if (score < selection.conf) return;

  put_in_logical_order(symbols);
  std::string text;
  for (const std::string_view symbol : symbols) text += symbol;
  const Box whole = to_box(result.size());
  result.detections.push_back({.score = score, .box = whole, .corners = corners_of(whole), .text = std::move(text)});
}

}  // namespace tercel
