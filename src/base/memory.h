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

/// The same, on huge pages where there are enough bytes for one, which spares page faults.
std::shared_ptr<std::uint8_t> allocate_pages(std::size_t bytes);

/// Compiling a model frees far more than it keeps, in pieces that glibc would hold on to.
void return_freed_memory();

}  // namespace tercel
