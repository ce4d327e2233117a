#pragma once

#include <cstdint>

// A kernel is a struct of its arguments, called once by each thread of a team. The GPU's team is in entries.cu, and
// the tests have one of host threads, so both run the same code.

#ifdef __CUDACC__
#define TERCEL_KERNEL __device__
#else
#define TERCEL_KERNEL
#endif

namespace tercel::cuda {

/// The threads that share one item of a launch. A team also has:
///   claim(counter)  adds one to it, and gives what it was;
///   meet()          waits for the others, whose writes can then be read. Only for a team of one block;
///   widen(bits)     the value of a float16.
struct Share {
  std::uint32_t first;  ///< Of the elements that this thread takes.
  std::uint32_t step;
  std::uint32_t item;
};

}  // namespace tercel::cuda
