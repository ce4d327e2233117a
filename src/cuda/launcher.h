#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string_view>

#include "gpu/stream.h"

namespace tercel::cuda {

/// False if Tercel was built without nvcc.
bool has_kernels();

/// A stream that starts Tercel's kernels.
class Launcher : public gpu::Stream {
 public:
  static constexpr std::size_t kBlock = 256;

  explicit Launcher(const gpu::Device& device);

  /// False if they were built for a newer driver or another GPU. It is then only a stream.
  bool can_launch() const { return kernels_ != nullptr; }

  /// A team of about `threads` for each item. Up to `kBlock` of them are one block.
  template <class Kernel>
  void launch(Kernel kernel, std::size_t threads, std::size_t items = 1) {
    start(Kernel::kName, &kernel, threads, items);
  }

 private:
  void start(const char* name, void* argument, std::size_t threads, std::size_t items);

  void* kernels_;
  std::map<std::string_view, void*> found_;
};

/// Arrays that go up to the GPU in one copy.
class Parcel {
 public:
  /// An array, at both ends.
  template <class T>
  struct Part {
    std::span<T> host;
    const T* device;
  };

  static constexpr std::size_t kAlignment = 16;

  /// `bytes` must cover the parts, and `kAlignment` for each.
  Parcel(gpu::Mirror& memory, std::size_t bytes)
      : host_(memory.host.reserve<std::byte>(bytes)), device_(memory.device.reserve<std::byte>(bytes)) {}

  template <class T>
  Part<T> add(std::size_t count) {
    const std::size_t start = (used_ + kAlignment - 1) / kAlignment * kAlignment;
    used_ = start + count * sizeof(T);
    return {{reinterpret_cast<T*>(host_ + start), count}, reinterpret_cast<const T*>(device_ + start)};
  }

  template <class T>
  const T* add(std::span<const T> values) {
    const Part<T> part = add<T>(values.size());
    std::memcpy(part.host.data(), values.data(), values.size_bytes());
    return part.device;
  }

  void send(const gpu::Stream& stream) const { stream.upload(device_, host_, used_); }

 private:
  std::byte* host_;
  std::byte* device_;
  std::size_t used_ = 0;
};

}  // namespace tercel::cuda
