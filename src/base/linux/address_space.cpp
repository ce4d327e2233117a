#include "base/address_space.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "base/error.h"

namespace tercel {
namespace {

rlim_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

/// The bytes that count towards RLIMIT_AS and RLIMIT_DATA.
struct MappedBytes {
  std::size_t all = 0;
  std::size_t data = 0;
};

MappedBytes mapped_bytes() {
  std::size_t all_pages = 0;
  std::size_t data_pages = 0;
  std::size_t ignored = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> ignored >> ignored >> ignored >> ignored >> data_pages;
  const std::size_t page = sysconf(_SC_PAGESIZE);
  return {.all = all_pages * page, .data = data_pages * page};
}

}  // namespace

void require_room(std::size_t bytes, int threads) {
  constexpr std::size_t kUsualStack = 8 * kMebibyte;
  const rlim_t cap_on_all = limit_on(RLIMIT_AS);
  const rlim_t cap_on_data = limit_on(RLIMIT_DATA);
  if (cap_on_all == RLIM_INFINITY && cap_on_data == RLIM_INFINITY) return;
  // Or each new thread's heap would take 64 MiB of the cap at once, and with it the room that was just found.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): glibc takes its own lock.

  const rlim_t stack = limit_on(RLIMIT_STACK);
  const std::size_t needed = bytes + threads * (stack == RLIM_INFINITY ? kUsualStack : stack);
  // A trial allocation would, for a moment, take the room that another thread has just found.
  const MappedBytes mapped = mapped_bytes();
  if (mapped.all + needed > cap_on_all || mapped.data + needed > cap_on_data)
    fail(ErrorKind::limit, "out of memory: the cap on this process leaves less than {} MiB", needed / kMebibyte);
}

}  // namespace tercel
