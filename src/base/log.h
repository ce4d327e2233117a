#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>
#include "tercel/error.h"

namespace tercel {

/// While it exists, this thread's warnings go to `handler`. An empty handler changes nothing.
class WarningScope {
 public:
  explicit WarningScope(WarningHandler handler);
  WarningScope(const WarningScope&) = delete;
  WarningScope& operator=(const WarningScope&) = delete;
  ~WarningScope();

  /// The handler of this thread's innermost scope, to hand to threads that work for it. Empty outside any scope.
  static WarningHandler current();

 private:
  WarningHandler outer_;
};

/// Passes a message to the handler of this thread's scope, or else to that of `set_warning_handler`.
void report_warning(std::string_view message);

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  report_warning(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tercel
