#pragma once

#include <cstddef>

namespace tercel {

inline constexpr std::size_t kMebibyte = 1 << 20;

/// Under a cap on the process's memory, as `ulimit -v` or `-d` sets, throws an Error of kind `limit` unless this many
/// bytes and the stacks of this many threads are still to be had. Call it before code that crashes or hangs when an
/// allocation fails, as Pango's and the runtimes' does. Without a cap it costs two system calls.
void require_room(std::size_t bytes, int threads = 0);

}  // namespace tercel
