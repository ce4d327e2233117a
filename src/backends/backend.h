#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/device_name.h"
#include "backends/engine_options.h"
#include "base/module.h"
#include "base/tensor.h"
#include "tercel/error.h"

namespace tercel {

struct GraphModel;

struct Port {
  std::string name;
  ElementType type = ElementType::undefined;
  Shape shape;  ///< With kDynamic for open sizes, and empty if even the rank is open.
};

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// Where a program ended up.
struct Placement {
  std::string device;
  ElementType precision = ElementType::undefined;  ///< That it computes in. Undefined if that can change as it runs.
};

/// "CPU, fp32".
std::string to_string(const Placement& placement);

/// One layer's part of an inference.
struct LayerCost {
  std::string node;
  std::string kernel;
  double milliseconds = 0;
  double operations = 0;  ///< On floats, as the direct method counts them.
};

/// One inference at a time, and the memory for it. It may move between threads, and must not outlive its Program.
class Request {
 public:
  virtual ~Request() = default;

  /// The runtime's own memory for an input, for the caller to fill. The shape must fit the signature.
  virtual Tensor input(std::size_t index, const Shape& shape) = 0;

  /// Blocks until done. The outputs, in the signature's order, last until the next call on this request.
  virtual std::vector<Tensor> run() = 0;

  /// Runs this many times, and gives each layer's median. Empty if the back end does not show its layers.
  virtual std::vector<LayerCost> profile(int /*runs*/) { return {}; }
};

/// The memory for a tensor that is filled again for each inference. It only grows.
class TensorBuffer {
 public:
  const Tensor& resize(ElementType type, const Shape& shape);
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor memory_;
  Tensor tensor_;
};

/// A compiled model. Any number of its requests can run at once, from any threads.
class Program {
 public:
  virtual ~Program() = default;

  virtual const Signature& signature() const = 0;

  /// How many requests it takes to keep the device busy.
  virtual int concurrency() const = 0;

  virtual Placement placement() const = 0;

  /// Of the first input, if it takes only some of the shapes that the signature leaves open.
  virtual std::optional<ShapeRange> range() const { return std::nullopt; }

  virtual std::unique_ptr<Request> create_request() const = 0;

  /// For `Backend::restore`. Empty if it cannot be saved.
  virtual std::string save() const { return {}; }
};

/// A model as a runtime reads it: a file or, if `path` is empty, bytes that last only until `compile` returns.
struct ModelContent {
  std::filesystem::path path;
  std::span<const std::uint8_t> bytes;
  std::span<const std::uint8_t> weights;  ///< With `bytes`, for a format that has them apart.
  std::string_view format = "ONNX";
  Shape input;                        ///< For a format that does not declare it.
  const GraphModel* graph = nullptr;  ///< In place of all that, for a back end that is built in.
};

/// A model in a runtime's own format.
struct NativeModel {
  std::string graph;
  std::string weights;
  Signature signature;                       ///< Of an engine, as its builder sees it.
  std::map<std::string, ShapeRange> ranges;  ///< Of the inputs that it was built for a range of.
};

struct CompileOptions {
  DeviceName device;           ///< One that the back end's registry entry accepts.
  bool allow_half = false;     ///< May compute in bf16 or fp16.
  bool keep_layout = false;    ///< Must not block its channels, which changes the order of each sum.
  bool may_use_tiles = false;  ///< For Tercel's own back end, whose kernels for AMX have never run on such a CPU.
  int threads = 1;
  int concurrency =
      1;  ///< Inferences that run at once and share the threads. Off the CPU, any number over 1 is a hint.
  EngineOptions engine;

  int threads_per_request() const { return std::max(threads / concurrency, 1); }
};

/// A runtime has no kernel for an operator of a model that is otherwise sound, so another runtime may take it.
class MissingOperator : public Error {
 public:
  explicit MissingOperator(const std::string& message) : Error(ErrorKind::model, message) {}
};

/// A runtime. Whatever it throws is an Error: of kind `unavailable` for a missing device, and otherwise `model`.
class Backend : public Module {
 public:
  /// What `device=` can name on this machine.
  virtual std::vector<std::string> devices() const = 0;

  /// Throws, with what to install, if it cannot run on an NVIDIA GPU that this machine has.
  virtual void require_cuda() const {}

  virtual std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const = 0;

  /// A program that was saved on this machine with these options. Null if the runtime does not take it.
  virtual std::unique_ptr<Program> restore(std::string&& /*saved*/, const CompileOptions& /*options*/) const {
    return nullptr;
  }

  /// For a server: the text of a model's metadata, which may be empty. Nothing if no such server answers at this URL.
  virtual std::optional<std::string> metadata(const std::string& /*url*/) const { return std::nullopt; }

  /// For a runtime that has a format of its own. With `allow_half`, its weights are float16.
  virtual NativeModel convert(const ModelContent& model, const CompileOptions& options) const;
};

}  // namespace tercel
