#include "gpu/memory.h"

#include <algorithm>

#include "gpu/driver.h"

namespace tercel::gpu {

void* Buffer::reserve(std::size_t bytes) {
  constexpr std::size_t kLeast = 4096;
  if (memory_ && bytes <= capacity_) return memory_.get();
  // Sizes that creep up, as those of masks do, must not cost an allocation each.
  const std::size_t wanted = std::max({bytes, capacity_ + capacity_ / 2, kLeast});
  memory_.reset();
  capacity_ = 0;

  const Device::Scope scope(*device_);
  const bool is_pinned = place_ == Place::pinned;
  void* memory = nullptr;
  check((is_pinned ? driver().allocate_pinned : driver().allocate)(&memory, wanted));
  memory_.reset(memory, [device = device_, free = is_pinned ? driver().free_pinned : driver().free](void* address) {
    const Device::Scope owner(*device);
    free(address);
  });
  capacity_ = wanted;
  return memory;
}

}  // namespace tercel::gpu
