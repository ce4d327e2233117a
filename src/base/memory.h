#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace tercel {

/// Uninitialised bytes that start on a cache line, as SIMD kernels and runtimes prefer.
inline std::shared_ptr<std::uint8_t> allocate_aligned(std::size_t size) {
  static constexpr std::align_val_t kCacheLine{64};
  return {static_cast<std::uint8_t*>(::operator new(size, kCacheLine)),
          [](std::uint8_t* bytes) { ::operator delete(bytes, kCacheLine); }};
}

}  // namespace tercel
