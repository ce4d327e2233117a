#pragma once

#include <fmt/core.h>

#include <exception>
#include <limits>
#include <new>
#include <string_view>
#include <utility>

#include "tercel/error.h"

namespace tercel {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_as_missing(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...), /*is_missing_file=*/true);
}

/// The values that an option may have, both ends included.
template <class T>
struct Range {
  T lowest;
  T highest = std::numeric_limits<T>::max();
};

/// Returns the value of an option, or throws if it is out of range.
template <class T>
T in_range(std::string_view name, T value, Range<std::type_identity_t<T>> range) {
  if (value >= range.lowest && value <= range.highest) return value;
  fail(ErrorKind::argument, "{} is {}, and must be from {} to {}", name, value, range.lowest, range.highest);
}

/// The exception being handled, as an Error that starts with "subject: " unless that is empty. An exception from a
/// library gets `kind`. A broken precondition is our bug, except in a model, whose readers check it with `at`.
Error current_error(std::string_view subject, ErrorKind kind = ErrorKind::internal);

/// The kind for an error in a part of a model, whose parser does not know what it reads.
inline ErrorKind kind_in_model(const Error& error) {
  return error.kind() == ErrorKind::limit ? ErrorKind::limit : ErrorKind::model;
}

/// Runs `action`, and names `subject` in whatever it throws. Code further down gives only the cause.
template <class Action>
decltype(auto) concerning(std::string_view subject, ErrorKind kind, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const std::exception&) {
    throw current_error(subject, kind);
  }
}

}  // namespace tercel
