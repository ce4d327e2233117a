#include "base/memory.h"
#include <malloc.h>
#include <sys/mman.h>

namespace tercel {

std::shared_ptr<std::uint8_t> allocate_pages(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (bytes < kHugePage) return allocate_aligned(bytes);
  const std::size_t mapped = bytes + kHugePage;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  void* aligned = start;
  std::size_t room = mapped;
  std::align(kHugePage, bytes, aligned, room);
  madvise(aligned, bytes, MADV_HUGEPAGE);
  return {static_cast<std::uint8_t*>(aligned), [start, mapped](std::uint8_t*) { munmap(start, mapped); }};
}

void return_freed_memory() { malloc_trim(0); }

}  // namespace tercel
