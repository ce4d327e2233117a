#include "base/log.h"

#include <cstdio>
#include <mutex>

#include "base/text.h"
#include "tercel/error.h"

namespace tercel {
namespace {

std::recursive_mutex handler_mutex;  // Recursive, since a handler may call into Tercel.
WarningHandler process_handler;
thread_local WarningHandler thread_handler;

}  // namespace

void set_warning_handler(WarningHandler handler) {
  const std::scoped_lock lock(handler_mutex);
  process_handler = std::move(handler);
}

WarningScope::WarningScope(WarningHandler handler) : outer_(thread_handler) {
  if (handler) thread_handler = std::move(handler);
}

WarningScope::~WarningScope() { thread_handler = std::move(outer_); }

WarningHandler WarningScope::current() { return thread_handler; }

void report_warning(std::string_view message) {
  const std::scoped_lock lock(handler_mutex);
  if (const WarningHandler handler = thread_handler ? thread_handler : process_handler) {
    handler(message);
  } else {
    std::fputs(fmt::format("tercel: warning: {}\n", printable(message)).c_str(), stderr);
  }
}

}  // namespace tercel
