#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shared_library.h"

// The part of NVIDIA's driver that Tercel calls. It comes with the GPU, so nothing of CUDA is needed to build this.

namespace tercel::gpu {

using Status = int;
inline constexpr Status kSuccess = 0;
inline constexpr Status kOutOfMemory = 2;
inline constexpr Status kNoDevice = 100;

inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr int kCaptureOnThisThread = 1;

/// Contexts, streams and the rest are opaque pointers. So are addresses on a GPU, which share the host's range.
struct Driver {
  SharedLibrary library;

  template <class... Args>
  using Call = Status (*)(Args...);

  /// Becomes a function of whichever type it initialises.
  struct Symbol {
    const SharedLibrary& library;
    const char* name;

    template <class Function>
    operator Function*() const {
      return library.function<Function>(name);
    }
  };

  Call<unsigned> init = Symbol{library, "cuInit"};
  Call<Status, const char**> describe = Symbol{library, "cuGetErrorString"};

  Call<int*> count_devices = Symbol{library, "cuDeviceGetCount"};
  Call<int*, int> get_device = Symbol{library, "cuDeviceGet"};
  Call<char*, int, int> get_name = Symbol{library, "cuDeviceGetName"};
  Call<int*, int, int> get_attribute = Symbol{library, "cuDeviceGetAttribute"};
  Call<void**, int> retain_context = Symbol{library, "cuDevicePrimaryCtxRetain"};
  Call<void*> push_context = Symbol{library, "cuCtxPushCurrent_v2"};
  Call<void**> pop_context = Symbol{library, "cuCtxPopCurrent_v2"};

  Call<void**, std::size_t> allocate = Symbol{library, "cuMemAlloc_v2"};
  Call<void*> free = Symbol{library, "cuMemFree_v2"};
  Call<void**, std::size_t> allocate_pinned = Symbol{library, "cuMemAllocHost_v2"};
  Call<void*> free_pinned = Symbol{library, "cuMemFreeHost"};

  Call<void**, unsigned> create_stream = Symbol{library, "cuStreamCreate"};
  Call<void*> destroy_stream = Symbol{library, "cuStreamDestroy_v2"};
  Call<void*> wait = Symbol{library, "cuStreamSynchronize"};
  Call<void*, const void*, std::size_t, void*> upload = Symbol{library, "cuMemcpyHtoDAsync_v2"};
  Call<void*, const void*, std::size_t, void*> download = Symbol{library, "cuMemcpyDtoHAsync_v2"};
  Call<void*, unsigned char, std::size_t, void*> fill = Symbol{library, "cuMemsetD8Async"};

  Call<void*, int> begin_capture = Symbol{library, "cuStreamBeginCapture_v2"};
  Call<void*, void**> end_capture = Symbol{library, "cuStreamEndCapture"};
  Call<void**, void*, std::uint64_t> instantiate_graph = Symbol{library, "cuGraphInstantiateWithFlags"};
  Call<void*> destroy_graph = Symbol{library, "cuGraphDestroy"};
  Call<void*, void*> launch_instance = Symbol{library, "cuGraphLaunch"};
  Call<void*> destroy_instance = Symbol{library, "cuGraphExecDestroy"};

  Call<void**, const char*> load_kernels = Symbol{library, "cuModuleLoad"};
  Call<void**, void*, const char*> find_kernel = Symbol{library, "cuModuleGetFunction"};
  /// After the kernel: three sizes of the grid, three of a block, and the bytes that a block shares.
  Call<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**> launch =
      Symbol{library, "cuLaunchKernel"};
};

/// Loads and starts it on first use. Throws an Error of kind `unavailable` if there is no driver or no GPU.
const Driver& driver();

/// Throws unless it is `kSuccess`.
void check(Status status);

}  // namespace tercel::gpu
