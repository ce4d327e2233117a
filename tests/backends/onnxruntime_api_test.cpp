// Holds the slots and types in api.h against ONNX Runtime's published header. It passes by compiling.

#include <onnxruntime_c_api.h>

#include <cstddef>

#include "backends/onnxruntime/api.h"

namespace tercel::ort {
namespace {

/// A published type as api.h spells it: enumerations, which must have the size of an `int`, become one.
template <class T>
struct Plain {
  using Type = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;
};

template <class T>
struct Plain<T*> {
  using Type = std::conditional_t<std::is_same_v<T, ONNXTensorElementDataType>, int*, T*>;
};

template <std::size_t kOffset, class Return, class... Args>
Function<kOffset / sizeof(Slot), std::conditional_t<std::is_enum_v<Return>, int, Return>(typename Plain<Args>::Type...)>
    as_declared(Return (*published)(Args...));

#define MATCHES(name) \
  static_assert(std::is_same_v<decltype(name), const decltype(as_declared<offsetof(OrtApi, name)>(OrtApi().name))>)

MATCHES(GetErrorCode);
MATCHES(GetErrorMessage);
MATCHES(CreateEnv);
MATCHES(DisableTelemetryEvents);
MATCHES(CreateSession);
MATCHES(CreateSessionFromArray);
MATCHES(Run);
MATCHES(CreateSessionOptions);
MATCHES(SetSessionLogSeverityLevel);
MATCHES(SetSessionGraphOptimizationLevel);
MATCHES(SetIntraOpNumThreads);
MATCHES(SessionGetInputCount);
MATCHES(SessionGetOutputCount);
MATCHES(SessionGetInputTypeInfo);
MATCHES(SessionGetOutputTypeInfo);
MATCHES(SessionGetInputName);
MATCHES(SessionGetOutputName);
MATCHES(CreateTensorWithDataAsOrtValue);
MATCHES(GetTensorMutableData);
MATCHES(CastTypeInfoToTensorInfo);
MATCHES(GetTensorElementType);
MATCHES(GetDimensionsCount);
MATCHES(GetDimensions);
MATCHES(GetTensorTypeAndShape);
MATCHES(CreateCpuMemoryInfo);
MATCHES(AllocatorFree);
MATCHES(GetAllocatorWithDefaultOptions);
MATCHES(ReleaseStatus);
MATCHES(ReleaseMemoryInfo);
MATCHES(ReleaseSession);
MATCHES(ReleaseValue);
MATCHES(ReleaseTypeInfo);
MATCHES(ReleaseTensorTypeAndShapeInfo);
MATCHES(ReleaseSessionOptions);
MATCHES(AddSessionConfigEntry);
MATCHES(SessionOptionsAppendExecutionProvider_CUDA_V2);
MATCHES(CreateCUDAProviderOptions);
MATCHES(UpdateCUDAProviderOptions);
MATCHES(ReleaseCUDAProviderOptions);

static_assert(offsetof(Entry, table) == offsetof(OrtApiBase, GetApi));
static_assert(offsetof(Entry, version) == offsetof(OrtApiBase, GetVersionString));
static_assert(kApiVersion <= ORT_API_VERSION);
static_assert(kNotImplemented == ORT_NOT_IMPLEMENTED);
static_assert(kLogOnlyFatal == ORT_LOGGING_LEVEL_FATAL);
static_assert(kOptimizeAllButLayout == ORT_ENABLE_EXTENDED);
static_assert(kArenaAllocator == OrtArenaAllocator);
static_assert(kDefaultMemory == OrtMemTypeDefault);

}  // namespace
}  // namespace tercel::ort
