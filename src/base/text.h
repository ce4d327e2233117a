#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "base/words.h"

namespace tercel {

/// Changes ASCII letters only, whatever the locale.
std::string lowercase(std::string_view text);

std::string_view trim(std::string_view text);

/// Keeps empty pieces. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A line ends with LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

/// Writes control characters as \xNN, so that a name from a file cannot steer a terminal or forge a line.
std::string printable(std::string_view text);

/// " Did you mean 'a' or 'b'?" for the choices that are a slip of the keyboard away from `word`; else nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> choices);

/// "1 frame", or "2 frames".
inline std::string plural(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// The number, if it is all of `text`.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const std::uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// Throws for a number that is no character.
std::string to_utf8(std::u32string_view characters);

}  // namespace tercel
