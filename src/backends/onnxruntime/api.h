#pragma once

// The part of ONNX Runtime's C API that Tercel calls. The wheel has no headers, so it is declared here.
// That API is one table of function pointers which only ever grows, so a function is its slot and its type.
// tests/backends/onnxruntime_api_test.cpp holds both against the published header.

#include <cstddef>
#include <cstdint>
#include <type_traits>

struct OrtAllocator;
struct OrtCUDAProviderOptionsV2;
struct OrtEnv;
struct OrtMemoryInfo;
struct OrtRunOptions;
struct OrtSession;
struct OrtSessionOptions;
struct OrtStatus;
struct OrtTensorTypeAndShapeInfo;
struct OrtTypeInfo;
struct OrtValue;

namespace tercel::ort {

inline constexpr std::uint32_t kApiVersion = 23;  // The last release for CPython 3.10.
inline constexpr int kNotImplemented = 9;         // A status's code.
inline constexpr int kLogOnlyFatal = 4;           // Errors come back as statuses, and would otherwise be printed too.
inline constexpr int kOptimizeAllButLayout = 2;
inline constexpr int kArenaAllocator = 1;
inline constexpr int kDefaultMemory = 0;

/// What the library's one exported function, OrtGetApiBase, points to.
struct Entry {
  const void* (*table)(std::uint32_t version);
  const char* (*version)();
};

/// Opens the library on first use, with its telemetry off.
const Entry& entry();

using Slot = void (*)();
Slot slot(std::size_t index);

/// Throws the status's message as an Error, unless it is null.
void check(OrtStatus* status);

template <std::size_t kIndex, class Type>
struct Function;

template <std::size_t kIndex, class Return, class... Args>
struct Function<kIndex, Return(Args...)> {
  /// A status is checked and not returned.
  auto operator()(Args... args) const {
    const auto function = reinterpret_cast<Return (*)(Args...)>(slot(kIndex));
    if constexpr (std::is_same_v<Return, OrtStatus*>) {
      check(function(args...));
    } else {
      return function(args...);
    }
  }
};

template <std::size_t kIndex, class... Args>
using Checked = Function<kIndex, OrtStatus*(Args...)>;

using Names = const char* const*;
using CudaOptions = OrtCUDAProviderOptionsV2;
using ShapeInfo = OrtTensorTypeAndShapeInfo;

// Enumerations are passed as `int`. The names are the published ones.
// NOLINTBEGIN(readability-identifier-naming)
inline constexpr Function<1, int(const OrtStatus*)> GetErrorCode;
inline constexpr Function<2, const char*(const OrtStatus*)> GetErrorMessage;
inline constexpr Checked<3, int, const char*, OrtEnv**> CreateEnv;
inline constexpr Checked<6, const OrtEnv*> DisableTelemetryEvents;
inline constexpr Checked<7, const OrtEnv*, const char*, const OrtSessionOptions*, OrtSession**> CreateSession;
inline constexpr Checked<8, const OrtEnv*, const void*, std::size_t, const OrtSessionOptions*, OrtSession**>
    CreateSessionFromArray;
inline constexpr Checked<9, OrtSession*, const OrtRunOptions*, Names, const OrtValue* const*, std::size_t, Names,
                         std::size_t, OrtValue**>
    Run;
inline constexpr Checked<10, OrtSessionOptions**> CreateSessionOptions;
inline constexpr Checked<22, OrtSessionOptions*, int> SetSessionLogSeverityLevel;
inline constexpr Checked<23, OrtSessionOptions*, int> SetSessionGraphOptimizationLevel;
inline constexpr Checked<24, OrtSessionOptions*, int> SetIntraOpNumThreads;
inline constexpr Checked<30, const OrtSession*, std::size_t*> SessionGetInputCount;
inline constexpr Checked<31, const OrtSession*, std::size_t*> SessionGetOutputCount;
inline constexpr Checked<33, const OrtSession*, std::size_t, OrtTypeInfo**> SessionGetInputTypeInfo;
inline constexpr Checked<34, const OrtSession*, std::size_t, OrtTypeInfo**> SessionGetOutputTypeInfo;
inline constexpr Checked<36, const OrtSession*, std::size_t, OrtAllocator*, char**> SessionGetInputName;
inline constexpr Checked<37, const OrtSession*, std::size_t, OrtAllocator*, char**> SessionGetOutputName;
inline constexpr Checked<49, const OrtMemoryInfo*, void*, std::size_t, const std::int64_t*, std::size_t, int,
                         OrtValue**>
    CreateTensorWithDataAsOrtValue;
inline constexpr Checked<51, OrtValue*, void**> GetTensorMutableData;
inline constexpr Checked<55, const OrtTypeInfo*, const ShapeInfo**> CastTypeInfoToTensorInfo;
inline constexpr Checked<60, const ShapeInfo*, int*> GetTensorElementType;
inline constexpr Checked<61, const ShapeInfo*, std::size_t*> GetDimensionsCount;
inline constexpr Checked<62, const ShapeInfo*, std::int64_t*, std::size_t> GetDimensions;
inline constexpr Checked<65, const OrtValue*, ShapeInfo**> GetTensorTypeAndShape;
inline constexpr Checked<69, int, int, OrtMemoryInfo**> CreateCpuMemoryInfo;
inline constexpr Checked<76, OrtAllocator*, void*> AllocatorFree;
inline constexpr Checked<78, OrtAllocator**> GetAllocatorWithDefaultOptions;
inline constexpr Function<93, void(OrtStatus*)> ReleaseStatus;
inline constexpr Function<94, void(OrtMemoryInfo*)> ReleaseMemoryInfo;
inline constexpr Function<95, void(OrtSession*)> ReleaseSession;
inline constexpr Function<96, void(OrtValue*)> ReleaseValue;
inline constexpr Function<98, void(OrtTypeInfo*)> ReleaseTypeInfo;
inline constexpr Function<99, void(ShapeInfo*)> ReleaseTensorTypeAndShapeInfo;
inline constexpr Function<100, void(OrtSessionOptions*)> ReleaseSessionOptions;
inline constexpr Checked<130, OrtSessionOptions*, const char*, const char*> AddSessionConfigEntry;
inline constexpr Checked<204, OrtSessionOptions*, const CudaOptions*> SessionOptionsAppendExecutionProvider_CUDA_V2;
inline constexpr Checked<205, CudaOptions**> CreateCUDAProviderOptions;
inline constexpr Checked<206, CudaOptions*, Names, Names, std::size_t> UpdateCUDAProviderOptions;
inline constexpr Function<208, void(CudaOptions*)> ReleaseCUDAProviderOptions;
// NOLINTEND(readability-identifier-naming)

}  // namespace tercel::ort
