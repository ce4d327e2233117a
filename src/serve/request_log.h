#pragma once

#include <atomic>
#include <mutex>

#include "http/http.h"
#include "sinks/console.h"

namespace tercel {

/// A line for each request, on standard output. It never waits for whoever reads that. Safe from any thread.
class RequestLog {
 public:
  /// Null prints nothing.
  explicit RequestLog(Console* console) : console_(console) {}

  /// The query is left out, since it may hold the token.
  void write(const HttpRequest& head, const HttpResponse& response, double seconds);
  std::size_t dropped() const { return dropped_; }

 private:
  Console* console_;
  std::mutex mutex_;
  std::atomic<std::size_t> dropped_ = 0;
};

}  // namespace tercel
