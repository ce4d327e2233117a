#pragma once

// TensorRT's API, as `api`: from the SDK that the build was given, or else as Tercel declares it.

#include "backends/tensorrt/release.h"

#ifdef TERCEL_TENSORRT_SDK
#include <NvInfer.h>
#include <NvOnnxParser.h>

namespace tercel::tensorrt::api {
using namespace nvinfer1;
using nvonnxparser::IParser;
using ILoggerBefore11 = ILogger;
using StreamHandle = cudaStream_t;

/// Whether the interfaces are those of a library of this version. If so, they are used for it from now on.
inline bool adopt(Release release, int major, int minor) {
  return release != Release::rtx && major == NV_TENSORRT_MAJOR && minor >= NV_TENSORRT_MINOR;
}
inline constexpr int kMajors[] = {NV_TENSORRT_MAJOR};
}  // namespace tercel::tensorrt::api
#else
#include "backends/tensorrt/declared.h"

namespace tercel::tensorrt::api {
using namespace declared;
using StreamHandle = void*;

inline bool adopt(Release release, int major, int minor) {
  loaded = release;
  // TensorRT-RTX has no public headers, and its tables are known only for the version that the tests run.
  return release == Release::rtx ? major == 1 && minor == 7 : major == 10 || major == 11;
}
inline constexpr std::array kMajors{11, 10};
}  // namespace tercel::tensorrt::api
#endif
