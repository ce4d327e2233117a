#pragma once

// The part of TensorRT 10 and 11 that Tercel calls, for a build without NVIDIA's headers.
//
// Each object of that API is a pointer to its table of virtual functions, which holds only its destructor, and a
// pointer to the object that does the work. The second one's table only grows within a major version, so a function is
// its slot in each of the two, and its type. The tests' stand-in library answers this and an SDK's headers alike.

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "backends/tensorrt/release.h"

// The names are the published ones, so that the same code compiles against an SDK.
// NOLINTBEGIN(readability-identifier-naming, performance-enum-size)

namespace tercel::tensorrt::declared {

/// Whose tables the loaded library has.
inline Release loaded = Release::v11;

enum class DataType : std::int32_t { kFLOAT, kHALF, kINT8, kINT32, kBOOL, kUINT8, kFP8, kBF16, kINT64 };
enum class BuilderFlag : std::int32_t { kFP16 = 0, kINT8 = 1, kGPU_FALLBACK = 3, kTF32 = 6 };
enum class DeviceType : std::int32_t { kDLA = 1 };
enum class MemoryPoolType : std::int32_t { kWORKSPACE = 0 };
enum class OptProfileSelector : std::int32_t { kMIN, kOPT, kMAX };
enum class TensorFormat : std::int32_t { kLINEAR = 0 };
enum class TensorIOMode : std::int32_t { kINPUT = 1 };

struct Dims {
  static constexpr std::int32_t MAX_DIMS = 8;
  std::int32_t nbDims;
  std::array<std::int64_t, MAX_DIMS> d;
};

// TensorRT calls these, so the order of their functions matters.

class IVersionedInterface {
 public:
  struct Version {
    const char* kind;
    std::int32_t major;
    std::int32_t minor;
  };

  virtual std::int32_t getAPILanguage() const noexcept { return 0; }
  virtual Version getInterfaceInfo() const noexcept = 0;
  virtual ~IVersionedInterface() = default;
};

class ILogger : public IVersionedInterface {
 public:
  enum class Severity : std::int32_t { kINTERNAL_ERROR, kERROR };

  Version getInterfaceInfo() const noexcept override { return {"ILogger", 1, 0}; }
  virtual void log(Severity severity, const char* message) noexcept = 0;
};

class ILoggerBefore11 {
 public:
  virtual void log(ILogger::Severity severity, const char* message) noexcept = 0;
  virtual ~ILoggerBefore11() = default;
};

class IOutputAllocator : public IVersionedInterface {
 public:
  Version getInterfaceInfo() const noexcept override { return {"IOutputAllocator", 1, 0}; }
  virtual void* reallocateOutput(const char* name, void* memory, std::uint64_t bytes,
                                 std::uint64_t alignment) noexcept = 0;
  virtual void* reallocateOutputAsync(const char* name, void* memory, std::uint64_t bytes, std::uint64_t alignment,
                                      void* /*stream*/) {
    return reallocateOutput(name, memory, bytes, alignment);
  }
  virtual void notifyShape(const char* name, const Dims& dims) noexcept = 0;
};

/// Only the library makes one, and `delete` hands it back.
class Object {
 public:
  Object() = delete;
  static void operator delete(Object* object, std::destroying_delete_t /*tag*/) { invoke<void>(object, 1); }

 protected:
  struct Slot {
    std::size_t in_10;
    std::size_t in_11;
    std::size_t in_rtx = in_11;  ///< Of 1.7, for what builds an engine.

    std::size_t index() const {
      if (loaded == Release::rtx) return in_rtx;
      return loaded == Release::v10 ? in_10 : in_11;
    }
  };

  template <class Result, class... Args>
  static Result invoke(void* object, std::size_t index, Args... args) {
    using Function = void (*)();
    return reinterpret_cast<Result (*)(void*, Args...)>((*static_cast<Function**>(object))[index])(object, args...);
  }

  /// A reference is passed as a pointer. The slots count from after the two of the destructor.
  template <class Result, class... Args>
  Result call(Slot slot, Args... args) const {
    return invoke<Result>(worker_, 2 + slot.index(), args...);
  }

 private:
  [[maybe_unused]] const void* table_;
  void* worker_;
};

struct IHostMemory : Object {
  void* data() const { return call<void*>({0, 0}); }
  std::size_t size() const { return call<std::size_t>({1, 1}); }
};

struct ITensor : Object {
  const char* getName() const { return call<const char*>({1, 1}); }
  Dims getDimensions() const { return call<Dims>({3, 3}); }
  DataType getType() const { return call<DataType>({5, 4}); }
  bool isShapeTensor() const { return call<bool>({19, 13, 9}); }
};

struct INetworkDefinition : Object {
  std::int32_t getNbInputs() const { return call<std::int32_t>({12, 12}); }
  ITensor* getInput(std::int32_t index) const { return call<ITensor*>({13, 13}, index); }
  std::int32_t getNbOutputs() const { return call<std::int32_t>({14, 14}); }
  ITensor* getOutput(std::int32_t index) const { return call<ITensor*>({15, 15}, index); }
};

struct IOptimizationProfile : Object {
  bool setDimensions(const char* input, OptProfileSelector corner, const Dims& dims) {
    return call<bool>({0, 0}, input, corner, &dims);
  }
  /// Early releases of 10 have only the older form, for 32 bits.
  bool setShapeValuesV2(const char* input, OptProfileSelector corner, const std::int64_t* values, std::int32_t count) {
    const std::vector<std::int32_t> narrow(values, values + count);
    return call<bool>({2, 6}, input, corner, loaded == Release::v10 ? static_cast<const void*>(narrow.data()) : values,
                      count);
  }
};

struct IBuilderConfig : Object {
  void clearFlag(BuilderFlag flag) { call<void>({8, 6}, flag); }
  void setFlag(BuilderFlag flag) { call<void>({9, 7}, flag); }
  void setDLACore(std::int32_t core) { call<void>({16, 14}, core); }
  void setDefaultDeviceType(DeviceType type) { call<void>({18, 16}, type); }
  std::int32_t addOptimizationProfile(const IOptimizationProfile* profile) {
    return call<std::int32_t>({23, 21}, profile);
  }
  void setMemoryPoolLimit(MemoryPoolType pool, std::size_t bytes) { call<void>({41, 30}, pool, bytes); }
};

struct IBuilder : Object {
  std::int32_t getNbDLACores() const { return call<std::int32_t>({3, 1}); }
  IBuilderConfig* createBuilderConfig() { return call<IBuilderConfig*>({5, 3}); }
  INetworkDefinition* createNetworkV2(std::uint32_t flags) { return call<INetworkDefinition*>({6, 4}, flags); }
  IOptimizationProfile* createOptimizationProfile() { return call<IOptimizationProfile*>({7, 5}); }
  IHostMemory* buildSerializedNetwork(INetworkDefinition& network, IBuilderConfig& config) {
    return call<IHostMemory*>({12, 9}, &network, &config);
  }
};

struct IExecutionContext : Object {
  bool setInputShape(const char* input, const Dims& dims) { return call<bool>({19, 18}, input, &dims); }
  Dims getTensorShape(const char* name) const { return call<Dims>({20, 19}, name); }
  bool setTensorAddress(const char* name, void* memory) { return call<bool>({22, 21}, name, memory); }
  bool setOutputAllocator(const char* output, IOutputAllocator* allocator) {
    return call<bool>({30, 29}, output, allocator);
  }
  bool enqueueV3(void* stream) { return call<bool>({35, 34}, stream); }
};

struct ICudaEngine : Object {
  /// With memory of its own for any shape.
  IExecutionContext* createExecutionContext() { return call<IExecutionContext*>({3, 3}, std::int32_t{0}); }
  Dims getTensorShape(const char* name) const { return call<Dims>({17, 13}, name); }
  DataType getTensorDataType(const char* name) const { return call<DataType>({18, 14}, name); }
  bool isShapeInferenceIO(const char* name) const { return call<bool>({20, 16}, name); }
  TensorIOMode getTensorIOMode(const char* name) const { return call<TensorIOMode>({21, 17}, name); }
  TensorFormat getTensorFormat(const char* name) const { return call<TensorFormat>({24, 20}, name); }
  Dims getProfileShape(const char* input, std::int32_t profile, OptProfileSelector corner) const {
    return call<Dims>({27, 23}, input, profile, corner);
  }
  std::int32_t getNbIOTensors() const { return call<std::int32_t>({28, 24}); }
  const char* getIOTensorName(std::int32_t index) const { return call<const char*>({29, 25}, index); }
};

struct IRuntime : Object {
  ICudaEngine* deserializeCudaEngine(const void* plan, std::size_t bytes) {
    return call<ICudaEngine*>({1, 1}, plan, bytes);
  }
  void setDLACore(std::int32_t core) { call<void>({3, 2}, core); }
};

/// The ONNX parser has its functions in its own table.
struct IParser : Object {
  static void operator delete(IParser* parser, std::destroying_delete_t /*tag*/) {
    invoke<void>(parser, Slot{9, 7}.index());
  }
  bool parse(const void* onnx, std::size_t bytes, const char* path) { return invoke<bool>(this, 0, onnx, bytes, path); }
};

}  // namespace tercel::tensorrt::declared

// NOLINTEND(readability-identifier-naming, performance-enum-size)
