#pragma once

#include <string_view>
#include "base/words.h"

// Where the libraries lie in the runtime makers' wheels, as `load_runtimes` takes them: each after those that it links.

namespace tercel {

inline constexpr Words kLiteRtLibrary{"ai_edge_litert/libLiteRt.so"};

inline constexpr Words kExecuTorchLibraries{
    "executorch/lib/libexecutorch.so", "executorch/lib/libexecutorch_threadpool.so",
    "executorch/lib/libexecutorch_backend_xnnpack.so", "executorch/lib/libexecutorch_kernels_optimized.so",
    "executorch/lib/libexecutorch_kernels_quantized.so"};

/// Its CPU library links the first two, and needs no GPU.
inline constexpr Words kTorchLibraries{"nvidia/cu13/lib/libcudart.so", "nvidia/cu13/lib/libcupti.so",
                                       "torch/lib/libc10.so", "torch/lib/libtorch_cpu.so"};

/// What both ONNX Runtime and libtorch link for a GPU.
inline constexpr Words kCudaLibraries{"nvidia/cu13/lib/libcudart.so", "nvidia/cu13/lib/libnvJitLink.so",
                                      "nvidia/cu13/lib/libnvrtc.so",  "nvidia/cu13/lib/libcublasLt.so",
                                      "nvidia/cu13/lib/libcublas.so", "nvidia/cu13/lib/libcufft.so",
                                      "nvidia/cu13/lib/libcurand.so", "nvidia/cudnn/lib/libcudnn.so"};

inline constexpr Words kTorchCudaLibraries{"nvidia/cu13/lib/libcufile.so",   "nvidia/cu13/lib/libcusparse.so",
                                           "nvidia/cu13/lib/libcusolver.so", "nvidia/cusparselt/lib/libcusparseLt.so",
                                           "nvidia/nccl/lib/libnccl.so",     "nvidia/nvshmem/lib/libnvshmem_host.so",
                                           "torch/lib/libtorch_cuda.so"};

}  // namespace tercel
