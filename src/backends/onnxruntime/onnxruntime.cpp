#include <algorithm>
#include <array>

#include "backends/backend.h"
#include "backends/cuda_libraries.h"
#include "backends/onnxruntime/api.h"
#include "base/error.h"
#include "base/handle.h"

namespace tercel {
namespace {

using ValueHandle = Handle<OrtValue, ort::ReleaseValue>;
using SessionHandle = Handle<OrtSession, ort::ReleaseSession>;

/// Calls a function whose last parameter receives its result.
template <class Out, class Function, class... Args>
Out get(Function function, Args... args) {
  Out out{};
  function(args..., &out);
  return out;
}

Port describe(const ort::ShapeInfo* info) {
  if (info == nullptr) return {};  // A sequence or a map.
  Port port{.type = static_cast<ElementType>(get<int>(ort::GetTensorElementType, info)),
            .shape = Shape(get<std::size_t>(ort::GetDimensionsCount, info))};
  ort::GetDimensions(info, port.shape.data(), port.shape.size());
  return port;
}

std::vector<Port> describe_ports(const OrtSession* session, auto get_count, auto get_name, auto get_type) {
  auto* allocator = get<OrtAllocator*>(ort::GetAllocatorWithDefaultOptions);
  std::vector<Port> ports(get<std::size_t>(get_count, session));
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const Handle<OrtTypeInfo, ort::ReleaseTypeInfo> type(get<OrtTypeInfo*>(get_type, session, i));
    ports[i] = describe(get<const ort::ShapeInfo*>(ort::CastTypeInfoToTensorInfo, type.get()));
    auto* name = get<char*>(get_name, session, i, allocator);
    ports[i].name = name;
    ort::AllocatorFree(allocator, name);
  }
  return ports;
}

std::vector<const char*> names_of(const std::vector<Port>& ports) {
  std::vector<const char*> names(ports.size());
  std::ranges::transform(ports, names.begin(), [](const Port& port) { return port.name.c_str(); });
  return names;
}

Tensor borrow(OrtValue* value) {
  const Handle<ort::ShapeInfo, ort::ReleaseTensorTypeAndShapeInfo> info(
      get<ort::ShapeInfo*>(ort::GetTensorTypeAndShape, value));
  Port port = describe(info.get());
  return {port.type, std::move(port.shape), get<void*>(ort::GetTensorMutableData, value)};
}

class OrtRequest final : public Request {
 public:
  OrtRequest(OrtSession* session, const Signature& signature)
      : session_(session),
        signature_(signature),
        memory_(get<OrtMemoryInfo*>(ort::CreateCpuMemoryInfo, ort::kArenaAllocator, ort::kDefaultMemory)),
        buffers_(signature.inputs.size()),
        inputs_(signature.inputs.size()) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    const Tensor& buffer = buffers_.at(index).resize(signature_.inputs[index].type, shape);
    inputs_[index].reset(get<OrtValue*>(ort::CreateTensorWithDataAsOrtValue, memory_.get(), buffer.data(),
                                        buffer.byte_size(), shape.data(), shape.size(),
                                        static_cast<int>(buffer.type())));
    return buffer;
  }

  std::vector<Tensor> run() override {
    outputs_.clear();  // First, so that this run can reuse their memory.
    std::vector<const OrtValue*> inputs(inputs_.size());
    std::ranges::transform(inputs_, inputs.begin(), &ValueHandle::get);
    std::vector<OrtValue*> values(signature_.outputs.size());
    ort::Run(session_, nullptr, names_of(signature_.inputs).data(), inputs.data(), inputs.size(),
             names_of(signature_.outputs).data(), values.size(), values.data());
    for (OrtValue* value : values) outputs_.emplace_back(value);

    std::vector<Tensor> outputs(values.size());
    std::ranges::transform(values, outputs.begin(), borrow);
    return outputs;
  }

 private:
  OrtSession* session_;
  const Signature& signature_;
  Handle<OrtMemoryInfo, ort::ReleaseMemoryInfo> memory_;
  std::vector<TensorBuffer> buffers_;
  std::vector<ValueHandle> inputs_;
  std::vector<ValueHandle> outputs_;
};

class OrtProgram final : public Program {
 public:
  OrtProgram(SessionHandle session, int concurrency, std::string device)
      : session_(std::move(session)),
        concurrency_(concurrency),
        device_(std::move(device)),
        signature_{describe_ports(session_.get(), ort::SessionGetInputCount, ort::SessionGetInputName,
                                  ort::SessionGetInputTypeInfo),
                   describe_ports(session_.get(), ort::SessionGetOutputCount, ort::SessionGetOutputName,
                                  ort::SessionGetOutputTypeInfo)} {}

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return {device_, ElementType::float32}; }

  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<OrtRequest>(session_.get(), signature_);
  }

 private:
  SessionHandle session_;
  int concurrency_;
  std::string device_;
  Signature signature_;
};

void add_cuda_provider(OrtSessionOptions* settings, const CompileOptions& options) {
  const Handle<ort::CudaOptions, ort::ReleaseCUDAProviderOptions> cuda(
      get<ort::CudaOptions*>(ort::CreateCUDAProviderOptions));
  const std::string index = std::to_string(options.device.gpu_index());
  // TF32 keeps 10 bits of each factor. The exhaustive search would run again for every new shape.
  const std::array keys{"device_id", "use_tf32", "cudnn_conv_algo_search"};
  const std::array values{index.c_str(), "0", "HEURISTIC"};
  ort::UpdateCUDAProviderOptions(cuda.get(), keys.data(), values.data(), keys.size());
  ort::SessionOptionsAppendExecutionProvider_CUDA_V2(settings, cuda.get());
}

class OrtBackend final : public Backend {
 public:
  OrtBackend() : environment_(get<OrtEnv*>(ort::CreateEnv, ort::kLogOnlyFatal, "tercel")) {
    ort::DisableTelemetryEvents(environment_);
  }

  std::string version() const override { return fmt::format("ONNX Runtime {}", ort::entry().version()); }

  std::vector<std::string> devices() const override { return kOnnxRuntimeCuda.devices(); }

  void require_cuda() const override { kOnnxRuntimeCuda.load(); }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    const int concurrency = std::min(options.concurrency, options.threads);
    const Handle<OrtSessionOptions, ort::ReleaseSessionOptions> settings(
        get<OrtSessionOptions*>(ort::CreateSessionOptions));
    ort::SetSessionLogSeverityLevel(settings.get(), ort::kLogOnlyFatal);
    ort::SetIntraOpNumThreads(settings.get(), options.threads - concurrency + 1);  // The count includes the caller.
    if (options.keep_layout) ort::SetSessionGraphOptimizationLevel(settings.get(), ort::kOptimizeAllButLayout);
    // Its threads spin between the nodes of an inference, but not afterwards, when others need the cores.
    ort::AddSessionConfigEntry(settings.get(), "session.force_spinning_stop", "1");
    // Or a suffix or four bytes would switch it to its FlatBuffers format, which Tercel has not checked.
    ort::AddSessionConfigEntry(settings.get(), "session.load_model_format", "ONNX");
    if (options.device.is_nvidia()) add_cuda_provider(settings.get(), options);

    SessionHandle session(model.path.empty()
                              ? get<OrtSession*>(ort::CreateSessionFromArray, environment_, model.bytes.data(),
                                                 model.bytes.size(), settings.get())
                              : get<OrtSession*>(ort::CreateSession, environment_, model.path.c_str(), settings.get()));
    return std::make_unique<OrtProgram>(
        std::move(session), concurrency,
        options.device.is_nvidia() ? gpu::Device::at(options.device.gpu_index()).name() : "CPU");
  }

 private:
  OrtEnv* environment_;  // Lives as long as the module, which is for ever.
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::OrtBackend)
