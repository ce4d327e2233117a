#include "base/address_space.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/error.h"

namespace tercel {
namespace {

rlim_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

void require_room(std::size_t bytes, int threads) {
  constexpr std::size_t kUsualStack = 8 * kMebibyte;
  if (limit_on(RLIMIT_AS) == RLIM_INFINITY && limit_on(RLIMIT_DATA) == RLIM_INFINITY) return;
  // Or each new thread's heap would take 64 MiB of the cap at once, and with it the room that was just found.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): glibc takes its own lock.

  const rlim_t stack = limit_on(RLIMIT_STACK);
  const std::size_t size = bytes + threads * (stack == RLIM_INFINITY ? kUsualStack : stack);
  void* room = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED)
    fail(ErrorKind::limit, "out of memory: the cap on this process leaves less than {} MiB", size / kMebibyte);
  munmap(room, size);
}

}  // namespace tercel
