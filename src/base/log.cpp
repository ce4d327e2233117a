#include "base/log.h"

#include <cstdio>
#include <mutex>

#include "base/text.h"
#include "tercel/error.h"

namespace tercel {
namespace {

std::recursive_mutex handler_mutex;  // Recursive, since a handler may call into Tercel.
WarningHandler current_handler;

}  // namespace

void set_warning_handler(WarningHandler handler) {
  const std::scoped_lock lock(handler_mutex);
  current_handler = std::move(handler);
}

void report_warning(std::string_view message) {
  const std::scoped_lock lock(handler_mutex);
  if (current_handler) {
    current_handler(message);
  } else {
    std::fputs(fmt::format("tercel: warning: {}\n", printable(message)).c_str(), stderr);
  }
}

}  // namespace tercel
