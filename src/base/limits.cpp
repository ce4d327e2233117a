#include "base/limits.h"

#include <algorithm>
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {

std::size_t Limit::value() const {
  if (const std::size_t known = value_.load(std::memory_order_relaxed)) return known;
  const std::optional<std::string> text = environment(variable_);
  const std::size_t chosen = text ? parse_number<std::size_t>(trim(*text)).value_or(0) : usual_;
  if (chosen < 1 || chosen > highest_) {
    fail(ErrorKind::argument, "{} is '{}', and must be a whole number from 1 to {}", variable_, text.value_or(""),
         highest_);
  }
  value_.store(chosen, std::memory_order_relaxed);
  return chosen;
}

void Limit::lower_usual_to(std::size_t most) const {
  if (!environment(variable_)) value_.store(std::min(usual_, most), std::memory_order_relaxed);
}

void Limit::refuse(std::string_view subject) const {
  fail(ErrorKind::limit, "{} passes the limit of {} {}, which {} sets", subject, value(), unit_, variable_);
}

}  // namespace tercel
