#include "gpu/driver.h"

namespace tercel::gpu {
namespace {

const char* describe(const Driver& loaded, Status status) {
  const char* text = nullptr;
  return loaded.describe(status, &text) == kSuccess ? text : "an unknown error";
}

Driver start() {
  Driver loaded{SharedLibrary("libcuda.so.1",
                              "This machine has no NVIDIA driver. Install it, start a container with --gpus all, or "
                              "use device=cpu")};
  const Status status = loaded.init(0);
  if (status == kNoDevice) {
    fail(ErrorKind::unavailable, "the NVIDIA driver finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (status != kSuccess) {
    fail(ErrorKind::unavailable, "the NVIDIA driver does not start: {}. Check nvidia-smi", describe(loaded, status));
  }
  return loaded;
}

}  // namespace

const Driver& driver() {
  static const Driver* const started = new Driver(start());  // Models in other statics use it as they end.
  return *started;
}

void check(Status status) {
  if (status == kOutOfMemory) fail(ErrorKind::limit, "the GPU is out of memory. Use a smaller batch or imgsz");
  if (status != kSuccess) fail(ErrorKind::model, "CUDA error {}: {}", status, describe(driver(), status));
}

}  // namespace tercel::gpu
