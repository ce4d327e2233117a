#pragma once

// What only the operating system can say about the CPU's instructions.

namespace tercel {

#ifdef __x86_64__
/// A process gets AMX's tiles only once it has asked for them, which this does.
bool are_amx_tiles_granted();
#else
bool has_neon_dot_products();
#endif

}  // namespace tercel
