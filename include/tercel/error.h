#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tercel/api.h"

namespace tercel {

/// What went wrong, and so what to change.
enum class ErrorKind : std::uint8_t {
  argument,     ///< An option or a parameter is out of range, or does not fit the model.
  model,        ///< The model is missing, damaged, or not one that Tercel runs.
  input,        ///< A picture, video, list or URL cannot be read.
  output,       ///< A result cannot be written.
  unavailable,  ///< A runtime, module or device is not on this machine.
  limit,        ///< A file asks for more than Tercel allows.
  stopped,      ///< A stop token ended a call that has no range to end.
  internal,     ///< A bug in Tercel. Nothing that the caller gave is to blame.
};

/// The one exception that Tercel throws. `what()` names the file, where there is one, and the cause.
class TERCEL_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, bool is_missing_file = false)
      : std::runtime_error(message), kind_(kind), is_missing_file_(is_missing_file) {}

  ErrorKind kind() const noexcept { return kind_; }
  /// A file that was named is not there, or a folder or glob has nothing to read. `kind` says what it was for.
  bool is_missing_file() const noexcept { return is_missing_file_; }

 private:
  ErrorKind kind_;
  bool is_missing_file_;
};

using WarningHandler = std::function<void(std::string_view message)>;

/// Sends warnings to `handler`, one at a time and from any thread, unless a call's options have a handler of their own.
/// An empty handler restores the default, which prints to stderr.
TERCEL_API void set_warning_handler(WarningHandler handler);

}  // namespace tercel
