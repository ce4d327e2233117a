#pragma once

#include <fmt/core.h>

#include <exception>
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

/// The value of an option, once it is known to be in range.
template <class T>
T in_range(std::string_view name, T value, T lowest, T highest) {
  if (value >= lowest && value <= highest) return value;
  fail(ErrorKind::argument, "{} is {}, and must be from {} to {}", name, value, lowest, highest);
}

/// The exception being handled, as an Error that starts with "subject: ". One from a library gets `kind`.
inline Error current_error(std::string_view subject, ErrorKind kind) {
  try {
    throw;
  } catch (const Error& error) {
    return {error.kind(), fmt::format("{}: {}", subject, error.what()), error.is_missing_file()};
  } catch (const std::bad_alloc&) {
    return {ErrorKind::limit, fmt::format("{}: out of memory", subject)};
  } catch (const std::exception& error) {
    return {kind, fmt::format("{}: {}", subject, error.what())};
  }
}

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
