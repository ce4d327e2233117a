#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace tercel {

/// Passes a message to the handler of `set_warning_handler`.
void report_warning(std::string_view message);

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  report_warning(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tercel
