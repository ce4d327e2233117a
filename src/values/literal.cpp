// Python's literals and JSON, to Value.

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "values/value.h"

namespace tercel {
namespace {

void check_depth(int depth) { limits::kNesting.check(depth, "a list or a map"); }

class LiteralParser {
 public:
  explicit LiteralParser(std::string_view text) : text_(text) {}

  /// As in Python, a tuple needs no brackets at the top.
  Value parse() {
    Value first = value(0);
    if (peek() == kEnd) return first;
    expect(',');
    Value tuple = Value::list();
    tuple.append(std::move(first));
    return items(std::move(tuple), kEnd, 0);
  }

 private:
  static constexpr int kEnd = -1;

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(ErrorKind::argument, "expected {} at character {}", expected, position_ + 1);
  }

  /// The next character that is not a space.
  int peek() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    return position_ < text_.size() ? static_cast<unsigned char>(text_[position_]) : kEnd;
  }

  bool accept(int wanted) {
    if (peek() != wanted) return false;
    if (wanted != kEnd) ++position_;
    return true;
  }

  void expect(char wanted) {
    if (!accept(wanted)) refuse(fmt::format("'{}'", wanted));
  }

  Value value(int depth) {
    check_depth(depth);
    if (accept('[')) return items(Value::list(), ']', depth);
    if (accept('(')) return items(Value::list(), ')', depth);
    if (accept('{')) return items(Value::map(), '}', depth);
    if (peek() == '\'' || peek() == '"') return Value::scalar(string());
    return word();
  }

  Value items(Value container, int closing, int depth) {
    while (!accept(closing)) {
      Value item = value(depth + 1);
      if (container.kind() == Value::Kind::map) {
        expect(':');
        container.append(item.text(), value(depth + 1));
      } else {
        container.append(std::move(item));
      }
      if (peek() != closing) expect(',');
    }
    return container;
  }

  /// A number or a constant. JSON's constants pass too, since other tools write them into the same fields.
  Value word() {
    const std::size_t end = std::min(text_.find_first_of(" \t\r\n,:()[]{}", position_), text_.size());
    std::string text(text_.substr(position_, end - position_));
    const std::string lower = lowercase(text);
    const bool is_none = lower == "none" || lower == "null";
    if (!is_none && lower != "true" && lower != "false" && !parse_number<double>(text)) refuse("a value");
    position_ = end;
    return is_none ? Value::none(std::move(text)) : Value::scalar(std::move(text));
  }

  char next() {
    if (position_ == text_.size()) refuse("a closing quote");
    return text_[position_++];
  }

  std::string string() {
    const char quote = next();
    std::string text;
    for (char c = next(); c != quote; c = next()) {
      if (c == '\\') {
        escape(text);
      } else {
        text += c;
      }
    }
    return text;
  }

  void escape(std::string& text) {
    constexpr std::string_view kLetters = "\\'\"abfnrtv";
    constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
    const char letter = next();
    if (const std::size_t known = kLetters.find(letter); known != std::string_view::npos) {
      text += kMeanings[known];
    } else if (letter == 'x') {
      text += to_utf8(std::u32string{hexadecimal(2)});
    } else if (letter == 'u' || letter == 'U') {
      text += to_utf8(std::u32string{code_point(letter == 'u' ? 4 : 8)});
    } else {
      text += {'\\', letter};  // Python keeps an unknown escape as it is.
    }
  }

  char32_t hexadecimal(std::size_t digits) {
    const std::string_view text = text_.substr(position_, digits);
    std::uint32_t code = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), code, 16);
    if (error != std::errc{} || end != text.data() + digits) refuse(fmt::format("{} hexadecimal digits", digits));
    position_ += digits;
    return code;
  }

  char32_t code_point(std::size_t digits) {
    constexpr char32_t kHighSurrogate = 0xD800;
    constexpr char32_t kLowSurrogate = 0xDC00;
    const auto is = [](char32_t code, char32_t surrogate) { return (code & ~0x3FFU) == surrogate; };
    char32_t code = hexadecimal(digits);
    if (is(code, kHighSurrogate) && text_.substr(position_).starts_with("\\u")) {
      position_ += 2;
      const char32_t low = hexadecimal(4);
      if (is(low, kLowSurrogate)) code = 0x10000 + ((code - kHighSurrogate) << 10U) + (low - kLowSurrogate);
    }
    if (code > 0x10FFFF || is(code, kHighSurrogate) || is(code, kLowSurrogate)) refuse("a Unicode character");
    return code;
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

Value from_json(const nlohmann::json& json) {
  if (json.is_null()) return Value::none("null");
  if (json.is_string()) return Value::scalar(json.get<std::string>());
  if (json.is_primitive()) return Value::scalar(json.dump());

  Value container = json.is_array() ? Value::list() : Value::map();
  for (const auto& [key, item] : json.items()) {
    if (json.is_array()) {
      container.append(from_json(item));
    } else {
      container.append(key, from_json(item));
    }
  }
  return container;
}

}  // namespace

Value parse_literal(std::string_view text) { return LiteralParser(text).parse(); }

Value parse_json(std::string_view text) {
  std::size_t values = 0;
  const auto count = [&](int depth, nlohmann::json::parse_event_t /*event*/, const nlohmann::json& /*value*/) {
    check_depth(depth);
    limits::kValues.check(++values, "the JSON");
    return true;
  };
  try {
    return from_json(nlohmann::json::parse(text, count));
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorKind::argument, "this is not valid JSON: {}", error.what());
  }
}

}  // namespace tercel
