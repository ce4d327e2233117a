#include "base/instructions.h"

#ifdef __x86_64__
#include <sys/syscall.h>
#include <unistd.h>
#else
#include <sys/auxv.h>
#endif

namespace tercel {

#ifdef __x86_64__
bool are_amx_tiles_granted() {
  constexpr int kAskForPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM, which headers before Linux 5.16 lack.
  constexpr int kTileData = 18;
  static const bool are_granted = syscall(SYS_arch_prctl, kAskForPermission, kTileData) == 0;
  return are_granted;
}
#else
bool has_neon_dot_products() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
#endif

}  // namespace tercel
