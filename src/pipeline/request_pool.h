#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/backend.h"

namespace tercel {

/// Shares a program's requests between threads. It makes them as needed, up to the program's streams: more would
/// only take memory and fight for the same cores.
class RequestPool {
 public:
  /// Returns its request on destruction.
  using Lease = std::unique_ptr<Request, std::function<void(Request*)>>;

  explicit RequestPool(const Program& program) : program_(program), limit_(program.streams()) {}

  /// Waits until a request is free.
  Lease acquire();

 private:
  const Program& program_;
  const std::size_t limit_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Request>> all_;
  std::vector<Request*> idle_;
};

}  // namespace tercel
