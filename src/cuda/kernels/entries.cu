#include <cuda_fp16.h>

#include "cuda/kernels/head.h"
#include "cuda/kernels/letterbox.h"
#include "cuda/kernels/masks.h"

namespace tercel::cuda {
namespace {

struct GpuTeam : Share {
  __device__ GpuTeam() : Share{blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x, blockIdx.y} {}

  __device__ static std::uint32_t claim(std::uint32_t* counter) { return atomicAdd(counter, 1U); }
  __device__ static void meet() { __syncthreads(); }
  __device__ static float widen(std::uint16_t bits) { return __half2float(__ushort_as_half(bits)); }
};

}  // namespace

extern "C" {
__global__ void tercel_letterbox(const Letterbox kernel) { kernel(GpuTeam()); }
__global__ void tercel_widen(const Widen kernel) { kernel(GpuTeam()); }
__global__ void tercel_scan(const Scan kernel) { kernel(GpuTeam()); }
__global__ void tercel_rank(const Rank kernel) { kernel(GpuTeam()); }
__global__ void tercel_suppress(const Suppress kernel) { kernel(GpuTeam()); }
__global__ void tercel_gather(const Gather kernel) { kernel(GpuTeam()); }
__global__ void tercel_mask_logits(const MaskLogits kernel) { kernel(GpuTeam()); }
__global__ void tercel_mask_pixels(const MaskPixels kernel) { kernel(GpuTeam()); }
}

}  // namespace tercel::cuda
