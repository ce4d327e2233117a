#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "gpu/device.h"
#include "gpu/memory.h"

namespace tercel::gpu {

/// Work that was recorded once, and is started again with one call. Null if it could not be recorded.
using Recording = std::shared_ptr<void>;

/// A queue of work on one GPU, for one thread at a time. Only `wait` blocks, and the memory that a call names must
/// last until then. Host memory must be pinned.
class Stream {
 public:
  explicit Stream(const Device& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  const Device& device() const { return device_; }
  void* handle() const { return handle_; }

  void upload(void* to, const void* from, std::size_t bytes) const;
  void download(void* to, const void* from, std::size_t bytes) const;
  void clear(void* memory, std::size_t bytes) const;
  /// The tensor that `host` will hold.
  Tensor download(const Tensor& from, Buffer& host) const;

  /// Keeps what `enqueue` adds as a CUDA graph, and does not run it. `enqueue` says whether it succeeded.
  Recording record(const std::function<bool()>& enqueue) const;
  void replay(const Recording& recording) const;

  void wait() const;

 private:
  const Device& device_;
  void* handle_ = nullptr;
};

}  // namespace tercel::gpu
