#include "values/value.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace tercel {

void Value::append(std::string key, Value item) {
  keys_.push_back(std::move(key));
  items_.push_back(std::move(item));
}

const Value* Value::find(std::string_view key) const {
  for (std::size_t i = keys_.size(); i-- > 0;) {
    if (keys_[i] == key) return items_[i].is_none() ? nullptr : &items_[i];
  }
  return nullptr;
}

void Value::refuse(std::string_view expected) const {
  constexpr std::size_t kLongestQuote = 60;
  std::string found = fmt::format("'{}'", text_.substr(0, kLongestQuote));
  if (kind_ != Kind::scalar) found = kind_ == Kind::none ? "nothing" : "a list or map";
  fail(ErrorKind::argument, "expected {}, but found {}", expected, found);
}

const std::string& Value::text() const {
  if (!has_text()) refuse("text");
  return text_;
}

bool Value::boolean() const {
  const std::string word = lowercase(text_);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse("True or False");
}

double Value::number(double lowest, double highest) const {
  const double value = parse_number<double>(trim(text_)).value_or(NAN);
  if (std::isnan(value) || value < lowest || value > highest) {
    refuse(fmt::format("a number from {} to {}", lowest, highest));
  }
  return value;
}

int Value::integer(int lowest, int highest) const {
  const double value = parse_number<double>(trim(text_)).value_or(NAN);  // Exporters write a stride as 32.0, too.
  if (value != std::floor(value) || value < lowest || value > highest) {
    refuse(fmt::format("a whole number from {} to {}", lowest, highest));
  }
  return static_cast<int>(value);
}

std::vector<int> Value::integers(int lowest, int highest) const {
  Value parsed = none();
  if (kind_ == Kind::scalar && text_.find_first_of("[(,") != std::string::npos) parsed = parse_literal(text_);
  const Value& source = parsed.is_none() ? *this : parsed;
  if (source.kind_ != Kind::list) return {source.integer(lowest, highest)};

  std::vector<int> values;
  values.reserve(source.items_.size());
  for (const Value& item : source.items_) values.push_back(item.integer(lowest, highest));
  return values;
}

std::size_t Value::choice(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, lowercase(text()));
  if (found == names.end()) fail(ErrorKind::argument, "'{}' is not one of {}", text(), fmt::join(names, ", "));
  return found - names.begin();
}

Size Value::size(int longest) const {
  const std::vector<int> sides = integers(1, longest);
  if (sides.empty() || sides.size() > 2)
    fail(ErrorKind::argument, "expected one number, or height,width, but found {} numbers", sides.size());
  return {sides.back(), sides.front()};
}

}  // namespace tercel
