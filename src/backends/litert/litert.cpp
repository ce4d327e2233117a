#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>

#include "backends/interpreter.h"
#include "backends/litert/edge_tpu.h"
#include "backends/wheels.h"
#include "base/handle.h"
#include "base/runtimes.h"

namespace tercel::litert {

const SharedLibrary& library() {
  static const SharedLibrary opened(find_runtime(*kLiteRtLibrary.begin()).value(), "Install its wheel again");
  return opened;
}

namespace {

/// Calls a function whose last parameter receives its result.
template <class Out>
Out get(const auto& function, auto... args) {
  Out out{};
  function(args..., &out);
  return out;
}

ElementType element_type(int code) {
  using enum ElementType;
  static const std::map<int, ElementType> types{{1, float32}, {2, int32}, {3, uint8}, {4, int64},
                                                {6, boolean}, {7, int16}, {9, int8},  {10, float16}};
  return types.contains(code) ? types.at(code) : undefined;
}

/// Left alone, it looks for a GPU and an NPU, and says so on stderr.
Environment* create_environment(bool with_xnnpack) {
  using Option = EnvironmentOption;
  const std::array options{Option{Option::accelerators, Option::kInteger, with_xnnpack ? kCpu : 0},
                           Option{Option::log_level, Option::kInteger, Option::kSilent}};
  return get<Environment*>(CreateEnvironment, static_cast<int>(options.size()), options.data());
}

/// Each part of the runtime takes its settings as TOML.
void add_settings(Options* options, const char* part, const std::string& toml) {
  AddOpaqueOptions(options, get<OpaqueOptions*>(CreateOpaqueOptions, part, strdup(toml.c_str()), std::free));
}

/// The inputs or the outputs.
struct Side {
  std::vector<Port> ports;
  std::vector<Handle<Buffer, destroy_buffer>> owned;
  std::vector<Buffer*> buffers;
  std::vector<Tensor> tensors;
};

class LiteRtInterpreter final : public Interpreter {
 public:
  LiteRtInterpreter(Tensor bytes, int threads, std::optional<int> tpu)
      : bytes_(std::move(bytes)),
        environment_(create_environment(!tpu)),
        model_(get<Model*>(CreateModelFromBuffer, environment_.get(), bytes_.data(), bytes_.byte_size())) {
    const Handle<Options, destroy_options> options(get<Options*>(CreateOptions));
    SetAccelerators(options.get(), kCpu);
    add_settings(options.get(), "xnnpack", fmt::format("num_threads = {}\n", threads));
    add_settings(options.get(), "runtime_options_string", "error_reporter_mode = 2\n");  // To a buffer, not stderr.
    if (tpu) attach_edge_tpu(environment_.get(), *tpu);
    compiled_.reset(get<CompiledModel*>(CreateCompiledModel, environment_.get(), model_.get(), options.get()));
    inputs_ = allocate(GetNumSignatureInputs, GetSignatureInput, GetInputRequirements);
    outputs_ = allocate(GetNumSignatureOutputs, GetSignatureOutput, GetOutputRequirements);
  }

  Signature signature() const override { return {inputs_.ports, outputs_.ports}; }

  Tensor input(std::size_t index, const Shape& shape) override { return inputs_.tensors.at(index).reshaped(shape); }

  std::vector<Tensor> run() override {
    Run(compiled_.get(), 0, inputs_.buffers.size(), inputs_.buffers.data(), outputs_.buffers.size(),
        outputs_.buffers.data());
    return outputs_.tensors;
  }

 private:
  Side allocate(const auto& get_count, const auto& get_tensor, const auto& get_requirements) const {
    auto* signature = get<ModelSignature*>(GetModelSignature, model_.get(), 0);
    Side side;
    for (std::size_t i = 0; i < get<std::size_t>(get_count, signature); ++i) {
      auto* tensor = get<ModelTensor*>(get_tensor, signature, i);
      const auto type = get<TensorType>(GetRankedTensorType, tensor);
      const std::span sizes = std::span(type.sizes).first(std::min<std::size_t>(type.rank, type.sizes.size()));
      const Port& port = side.ports.emplace_back(get<const char*>(GetTensorName, tensor), element_type(type.element),
                                                 Shape(sizes.begin(), sizes.end()));
      if (std::ranges::count(port.shape, kDynamic) > 0)
        fail(ErrorKind::model, "its tensor {} has open sizes, which backend=litert does not take", port.name);
      auto* needs = get<Requirements*>(get_requirements, compiled_.get(), 0, i);
      Buffer* buffer = side.owned.emplace_back(get<Buffer*>(CreateBuffer, environment_.get(), &type, needs)).get();
      void* memory = nullptr;  // It is the host's, and so stays where it is.
      LockBuffer(buffer, &memory, kReadAndWrite);
      UnlockBuffer(buffer);
      side.buffers.push_back(buffer);
      side.tensors.emplace_back(port.type, port.shape, memory);
    }
    return side;
  }

  Tensor bytes_;
  Handle<Environment, destroy_environment> environment_;
  Handle<Model, destroy_model> model_;
  Handle<CompiledModel, destroy_compiled_model> compiled_;
  Side inputs_;
  Side outputs_;
};

class LiteRtBackend final : public Backend {
 public:
  LiteRtBackend() { library(); }

  std::string version() const override { return "LiteRT " TERCEL_LITERT_VERSION; }

  std::vector<std::string> devices() const override {
    std::vector<std::string> names = edge_tpus();
    names.insert(names.begin(), "cpu");
    return names;
  }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    const bool needs_tpu = model.format == "Edge TPU";
    if (!needs_tpu && options.device.kind == DeviceName::Kind::tpu)
      fail(ErrorKind::argument, "it was not compiled for an Edge TPU. Export it with format=edgetpu");
    const auto tpu = needs_tpu ? std::optional(options.device.index) : std::nullopt;
    const auto load = [bytes = aligned_copy(model.bytes), threads = options.threads_per_request(), tpu] {
      return std::make_unique<LiteRtInterpreter>(bytes, threads, tpu);
    };
    // A TPU does one inference at a time.
    if (tpu) return std::make_unique<InterpretedProgram>(load, 1, Placement{fmt::format("TPU {}", *tpu)});
    return std::make_unique<InterpretedProgram>(load, options.concurrency, Placement{"CPU", ElementType::float32});
  }
};

}  // namespace
}  // namespace tercel::litert

TERCEL_MODULE(tercel::litert::LiteRtBackend)
