#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/wheels.h"
#include "base/error.h"
#include "base/runtimes.h"
#include "gpu/device.h"

namespace tercel {

/// The further wheels with which a runtime can use an NVIDIA GPU.
struct CudaSupport {
  std::string_view runtime;
  std::string_view option;  ///< Of `./run --with`, and the extra of Tercel's wheel.
  std::string_view wheel;   ///< That brings them all.
  std::string_view sign;    ///< A library that only they have.
  Words libraries;          ///< To load after CUDA's own.

  void load() const {
    if (!find_runtime(sign))
      fail(ErrorKind::unavailable, "{} for NVIDIA GPUs is not installed. {}", runtime, how_to_add(option, wheel));
    load_runtimes(kCudaLibraries);
    load_runtimes(libraries);
  }

  /// "cpu", and the GPUs if those wheels are there.
  std::vector<std::string> devices() const {
    std::vector<std::string> names = find_runtime(sign) ? gpu::device_names() : std::vector<std::string>();
    names.insert(names.begin(), "cpu");
    return names;
  }
};

inline constexpr CudaSupport kOnnxRuntimeCuda{"ONNX Runtime", "cuda", "onnxruntime-gpu[cuda,cudnn]",
                                              "onnxruntime/capi/libonnxruntime_providers_cuda.so"};
inline constexpr CudaSupport kTorchCuda{"libtorch", "libtorch-cuda", "torch", "nvidia/nvshmem/lib/libnvshmem_host.so",
                                        kTorchCudaLibraries};

}  // namespace tercel
