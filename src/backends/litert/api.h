#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/shared_library.h"

// The part of LiteRT's C API that Tercel calls. The wheel has no headers, and the API still changes between versions,
// so this holds for the one that scripts/optional.txt pins.

namespace tercel::litert {

// Opaque.
struct Accelerator;
struct Buffer;
struct CompiledModel;
struct Delegate;
struct Environment;
struct Model;
struct ModelSignature;
struct ModelTensor;
struct OpaqueOptions;
struct Options;
struct Requirements;
struct WrappedDelegate;

using Status = int;  // 0 is success.

inline constexpr int kCpu = 1;
inline constexpr int kReadAndWrite = 2;

struct EnvironmentOption {
  enum Tag : int { accelerators = 24, log_level = 25 };  // NOLINT(performance-enum-size)
  static constexpr int kInteger = 2;
  static constexpr int kSilent = 4;

  Tag tag;
  alignas(8) int type;
  std::int64_t value;
};

struct TensorType {
  int element;
  unsigned rank : 7;
  unsigned has_strides : 1;
  std::array<std::int32_t, 8> sizes;
  std::array<std::uint32_t, 8> strides;
};

struct Version {
  int major;
  int minor;
  int patch;
};

static_assert(sizeof(EnvironmentOption) == 24 && sizeof(TensorType) == 72);

const SharedLibrary& library();

/// A function that gives a status, and here throws unless that is success.
template <class... Args>
class Function {
 public:
  constexpr explicit Function(const char* name) : name_(name) {}

  void operator()(Args... args) const {
    if (const Status status = library().function<Status(Args...)>(name_)(args...); status != 0)
      fail(ErrorKind::model, "LiteRT does not take the model: {} gave status {}", name_, status);
  }

 private:
  const char* name_;
};

// NOLINTBEGIN(readability-identifier-naming): the names follow the published ones.
// clang-format off
inline constexpr Function<int, const EnvironmentOption*, Environment**> CreateEnvironment("LiteRtCreateEnvironment");
inline constexpr Function<Environment*, const void*, std::size_t, Model**> CreateModelFromBuffer("LiteRtCreateModelFromBuffer");
inline constexpr Function<Model*, std::size_t, ModelSignature**> GetModelSignature("LiteRtGetModelSignature");
inline constexpr Function<ModelSignature*, std::size_t*> GetNumSignatureInputs("LiteRtGetNumSignatureInputs");
inline constexpr Function<ModelSignature*, std::size_t*> GetNumSignatureOutputs("LiteRtGetNumSignatureOutputs");
inline constexpr Function<ModelSignature*, std::size_t, ModelTensor**> GetSignatureInput("LiteRtGetSignatureInputTensorByIndex");
inline constexpr Function<ModelSignature*, std::size_t, ModelTensor**> GetSignatureOutput("LiteRtGetSignatureOutputTensorByIndex");
inline constexpr Function<ModelTensor*, const char**> GetTensorName("LiteRtGetTensorName");
inline constexpr Function<ModelTensor*, TensorType*> GetRankedTensorType("LiteRtGetRankedTensorType");

inline constexpr Function<Options**> CreateOptions("LiteRtCreateOptions");
inline constexpr Function<Options*, int> SetAccelerators("LiteRtSetOptionsHardwareAccelerators");
inline constexpr Function<const char*, void*, void (*)(void*), OpaqueOptions**> CreateOpaqueOptions("LiteRtCreateOpaqueOptions");
inline constexpr Function<Options*, OpaqueOptions*> AddOpaqueOptions("LiteRtAddOpaqueOptions");
inline constexpr Function<Environment*, Model*, Options*, CompiledModel**> CreateCompiledModel("LiteRtCreateCompiledModel");
inline constexpr Function<CompiledModel*, std::size_t, std::size_t, Requirements**> GetInputRequirements("LiteRtGetCompiledModelInputBufferRequirements");
inline constexpr Function<CompiledModel*, std::size_t, std::size_t, Requirements**> GetOutputRequirements("LiteRtGetCompiledModelOutputBufferRequirements");
inline constexpr Function<Environment*, const TensorType*, Requirements*, Buffer**> CreateBuffer("LiteRtCreateManagedTensorBufferFromRequirements");
inline constexpr Function<Buffer*, void**, int> LockBuffer("LiteRtLockTensorBuffer");
inline constexpr Function<Buffer*> UnlockBuffer("LiteRtUnlockTensorBuffer");
inline constexpr Function<CompiledModel*, std::size_t, std::size_t, Buffer**, std::size_t, Buffer**> Run("LiteRtRunCompiledModel");

inline constexpr Function<Accelerator**> CreateAccelerator("LiteRtCreateAccelerator");
inline constexpr Function<Accelerator*, Status (*)(const Accelerator*, const char**)> SetAcceleratorName("LiteRtSetAcceleratorGetName");
inline constexpr Function<Accelerator*, Status (*)(const Accelerator*, Version*)> SetAcceleratorVersion("LiteRtSetAcceleratorGetVersion");
inline constexpr Function<Accelerator*, Status (*)(const Accelerator*, int*)> SetAcceleratorHardware("LiteRtSetAcceleratorGetHardwareSupport");
inline constexpr Function<Accelerator*, Status (*)(void*, Environment*, const Accelerator*, Options*, WrappedDelegate**)> SetDelegateFunction("LiteRtSetDelegateFunction");
inline constexpr Function<Environment*, Accelerator*, void*, void (*)(void*)> RegisterAccelerator("LiteRtRegisterAccelerator");
inline constexpr Function<Delegate*, void (*)(Delegate*), WrappedDelegate**> WrapDelegate("LiteRtWrapDelegate");

inline void destroy_environment(Environment* it) { library().function<void(Environment*)>("LiteRtDestroyEnvironment")(it); }
inline void destroy_model(Model* it) { library().function<void(Model*)>("LiteRtDestroyModel")(it); }
inline void destroy_options(Options* it) { library().function<void(Options*)>("LiteRtDestroyOptions")(it); }
inline void destroy_compiled_model(CompiledModel* it) { library().function<void(CompiledModel*)>("LiteRtDestroyCompiledModel")(it); }
inline void destroy_buffer(Buffer* it) { library().function<void(Buffer*)>("LiteRtDestroyTensorBuffer")(it); }
// clang-format on
// NOLINTEND(readability-identifier-naming)

}  // namespace tercel::litert
