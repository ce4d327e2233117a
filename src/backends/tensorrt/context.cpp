#include "backends/tensorrt/context.h"

#include <algorithm>
#include <deque>

#include "backends/tensorrt/library.h"
#include "gpu/stream.h"

namespace tercel::tensorrt {
namespace {

/// An input or an output. TensorRT asks it for memory if only the inference shows its size.
struct Binding final : api::IOutputAllocator {
  Binding(const Engine& engine, const Port& described)
      : port(described), is_on_host(engine.handle().isShapeInferenceIO(name())), memory(engine.device()) {}

  const char* name() const { return port.name.c_str(); }
  Tensor place(const Shape& shape) {
    return tensor = (is_on_host ? memory.host : memory.device).tensor(port.type, shape);
  }

  // The driver's memory is aligned for anything.
  void* reallocateOutput(const char* /*name*/, void* /*memory*/, std::uint64_t bytes,
                         std::uint64_t /*alignment*/) noexcept override {
    try {
      return memory.device.reserve(bytes);
    } catch (const std::exception&) {
      return nullptr;  // The pass then fails.
    }
  }

  void notifyShape(const char* /*name*/, const api::Dims& dims) noexcept override { found = dims; }

  const Port& port;
  const bool is_on_host;  ///< It holds sizes.
  gpu::Mirror memory;
  Tensor tensor;
  std::optional<api::Dims> found;  ///< Set if its size depends on the data.
};

class Context final : public GpuRequest {
 public:
  explicit Context(const Engine& engine) : engine_(engine), stream_(engine.device()) {
    for (const Port& port : engine.signature().inputs) inputs_.emplace_back(engine, port);
    for (const Port& port : engine.signature().outputs) outputs_.emplace_back(engine, port);
    const gpu::Device::Scope scope(device());
    context_ = made(engine.handle().createExecutionContext(), "set memory aside for a pass");
  }

  ~Context() override {
    const gpu::Device::Scope scope(engine_.device());
    recording_.reset();
    context_.reset();
  }

  const gpu::Device& device() const override { return engine_.device(); }

  Tensor input(std::size_t index, const Shape& shape) override {
    Binding& input = inputs_.at(index);
    resize(input, shape);
    return input.memory.host.tensor(input.port.type, shape);
  }

  Tensor device_input(const Shape& shape) override {
    resize(inputs_.front(), shape);
    return inputs_.front().tensor;
  }

  std::vector<Tensor> run() override {
    for (Binding& input : inputs_) {
      const std::size_t bytes = input.tensor.byte_size();
      if (!input.is_on_host && bytes > 0) stream_.upload(input.tensor.data(), input.memory.host.reserve(bytes), bytes);
    }
    std::vector<Tensor> results = start_pass();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!outputs_[i].is_on_host) results[i] = stream_.download(results[i], outputs_[i].memory.host);
    }
    stream_.wait();
    return results;
  }

  std::vector<Tensor> run_on_device() override {
    std::vector<Tensor> results = start_pass();
    stream_.wait();
    return results;
  }

 private:
  void resize(Binding& input, const Shape& shape) {
    if (input.tensor.data() != nullptr && input.tensor.shape() == shape && !input.is_on_host) return;
    if (const ShapeRange range = engine_.range_of(input.port); !range.contains(shape)) {
      fail(ErrorKind::argument,
           "an input of {} is outside the engine's range, {}. Change batch or imgsz, or export it for a wider range",
           to_string(shape), to_string(range));
    }
    recording_.reset();  // It holds the addresses and the state of the context.
    passes_ = 0;
    input.tensor = {};
    const gpu::Device::Scope scope(device());
    if (!context_->setInputShape(input.name(), to_dims(shape))) refuse("take an input of " + to_string(shape));
    context_->setTensorAddress(input.name(), input.place(shape).data());
  }

  void place_outputs() {
    for (Binding& output : outputs_) {
      const api::Dims dims = context_->getTensorShape(output.name());
      if (dims.nbDims < 0) refuse("find the shapes of its outputs");
      const bool depends_on_data = std::ranges::count(to_shape(dims), kDynamic) > 0;
      output.found = depends_on_data ? std::optional(dims) : std::nullopt;
      if (depends_on_data) context_->setOutputAllocator(output.name(), &output);
      context_->setTensorAddress(output.name(), depends_on_data ? nullptr : output.place(to_shape(dims)).data());
    }
  }

  bool enqueue() { return context_->enqueueV3(static_cast<api::StreamHandle>(stream_.handle())); }

  std::vector<Tensor> start_pass() {
    // The first inference of a shape does work that cannot be recorded, and recording costs as much as another.
    constexpr std::size_t kPassesBeforeRecording = 2;
    const gpu::Device::Scope scope(device());
    take_logged_error();
    if (passes_ == 0) place_outputs();
    const bool depends_on_data =
        std::ranges::any_of(outputs_, [](const Binding& output) { return output.found.has_value(); });
    if (passes_ == kPassesBeforeRecording && !depends_on_data) recording_ = stream_.record([&] { return enqueue(); });
    if (recording_) {
      stream_.replay(recording_);
    } else if (!enqueue()) {
      refuse("run the engine");
    }
    ++passes_;

    if (depends_on_data) stream_.wait();
    std::vector<Tensor> results;
    results.reserve(outputs_.size());
    for (Binding& output : outputs_)
      results.push_back(output.found ? output.place(to_shape(*output.found)) : output.tensor);
    return results;
  }

  const Engine& engine_;
  gpu::Stream stream_;
  std::deque<Binding> inputs_;
  std::deque<Binding> outputs_;
  std::unique_ptr<api::IExecutionContext> context_;
  gpu::Recording recording_;
  std::size_t passes_ = 0;  // With these shapes.
};

}  // namespace

std::unique_ptr<GpuRequest> create_context(const Engine& engine) { return std::make_unique<Context>(engine); }

}  // namespace tercel::tensorrt
