#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/tensor.h"
#include "gpu/device.h"

namespace tercel::gpu {

enum class Place : std::uint8_t {
  device,  ///< Only the GPU can touch it.
  pinned,  ///< On the host, where the GPU can reach it too.
};

/// Memory that is filled again for each inference. It only grows, since allocating stops the whole GPU.
class Buffer {
 public:
  Buffer(const Device& device, Place place) : device_(&device), place_(place) {}

  /// If it has to grow it moves, and loses its content. It is never null.
  void* reserve(std::size_t bytes);

  template <class T>
  T* reserve(std::size_t count) {
    return static_cast<T*>(reserve(count * sizeof(T)));
  }

  /// A tensor that borrows the buffer. On the device, it is only a description: its elements cannot be read.
  Tensor tensor(ElementType type, const Shape& shape) { return {type, shape, reserve(Tensor::byte_size(type, shape))}; }

 private:
  const Device* device_;
  Place place_;
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
};

/// The two ends of a copy.
struct Mirror {
  explicit Mirror(const Device& gpu) : host(gpu, Place::pinned), device(gpu, Place::device) {}

  Buffer host;
  Buffer device;
};

}  // namespace tercel::gpu
