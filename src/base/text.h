#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

/// Changes ASCII letters only, whatever the locale.
std::string lowercase(std::string_view text);

std::string_view trim(std::string_view text);

/// Keeps empty pieces. The views point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

/// At line feeds or, if there is none, at carriage returns.
inline std::vector<std::string_view> split_lines(std::string_view text) {
  return split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r');
}

/// Writes control characters as \xNN, so that a name from a file cannot steer a terminal or forge a line.
std::string printable(std::string_view text);

/// " Did you mean 'a' or 'b'?" for the choices that are a slip of the keyboard away from `word`; else nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string> choices);

/// "1 frame", or "2 frames".
inline std::string plural(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// Whether `word` is one of these, which are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);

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

void append_utf8(char32_t code, std::string& text);

}  // namespace tercel
