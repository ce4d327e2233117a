// Debian's OpenCV names BLAS, LAPACK and GLX for what Tercel never asks of it: algebra on matrices of 25 rows or more,
// and OpenGL. These take their place, so that no run has to load them, and X11 and Fortran's library after them.

#include "base/error.h"

#define TERCEL_STAND_IN(name)                                                                \
  extern "C" [[gnu::visibility("hidden")]] void name() {                                     \
    tercel::fail(tercel::ErrorKind::internal, "OpenCV called {}, which is left out", #name); \
  }

// NOLINTBEGIN(readability-identifier-naming)
TERCEL_STAND_IN(cblas_cgemm)
TERCEL_STAND_IN(cblas_dgemm)
TERCEL_STAND_IN(cblas_sgemm)
TERCEL_STAND_IN(cblas_zgemm)
TERCEL_STAND_IN(dgels_)
TERCEL_STAND_IN(dgeqrf_)
TERCEL_STAND_IN(dgesdd_)
TERCEL_STAND_IN(dgesv_)
TERCEL_STAND_IN(dgetrf_)
TERCEL_STAND_IN(dposv_)
TERCEL_STAND_IN(dpotrf_)
TERCEL_STAND_IN(sgels_)
TERCEL_STAND_IN(sgeqrf_)
TERCEL_STAND_IN(sgesdd_)
TERCEL_STAND_IN(sgesv_)
TERCEL_STAND_IN(sgetrf_)
TERCEL_STAND_IN(sposv_)
TERCEL_STAND_IN(spotrf_)
TERCEL_STAND_IN(glXGetProcAddressARB)
// NOLINTEND(readability-identifier-naming)
