#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "formats/model_file.h"

namespace tercel {

/// Element `index` of an array that lies in a file, at any alignment. Throws if the file ends before it.
template <class T>
T element_at(std::string_view bytes, std::size_t index) {
  if (index >= bytes.size() / sizeof(T)) refuse_damaged();
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

enum class BitOrder : std::uint8_t { lowest_first, highest_first };

/// The same for unsigned numbers of 1 to 8 bits, which are packed with no gaps.
inline unsigned bits_at(std::string_view bytes, std::size_t index, unsigned width, BitOrder order) {
  const std::size_t start = index * width;
  const unsigned skipped = start % 8;
  const unsigned first = element_at<std::uint8_t>(bytes, start / 8);
  const unsigned second = skipped + width > 8 ? element_at<std::uint8_t>(bytes, start / 8 + 1) : 0;
  const unsigned mask = (1U << width) - 1;
  return order == BitOrder::lowest_first ? (first | second << 8U) >> skipped & mask
                                         : (first << 8U | second) >> (16 - skipped - width) & mask;
}

}  // namespace tercel
