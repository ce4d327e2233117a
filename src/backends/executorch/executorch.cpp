#include <executorch/extension/data_loader/buffer_data_loader.h>
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr_maker.h>
#include <executorch/extension/threadpool/threadpool_guard.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/platform/platform.h>

#include <map>
#include <optional>

#include "backends/interpreter.h"
#include "base/cores.h"
#include "base/error.h"

namespace tercel {
namespace {

namespace extension = executorch::extension;
namespace runtime = executorch::runtime;
using executorch::aten::ScalarType;

// Its errors are only codes. The cause goes to its log, first.
thread_local std::string first_complaint;

void keep_complaint(et_timestamp_t /*time*/, et_pal_log_level_t level, const char* /*file*/, const char* /*function*/,
                    std::size_t /*line*/, const char* message, std::size_t length) {
  if ((level == kError || level == kFatal) && first_complaint.empty()) first_complaint.assign(message, length);
}

void check(runtime::Error error, std::string_view purpose) {
  const std::string cause = std::exchange(first_complaint, {});
  if (error == runtime::Error::Ok) return;
  fail(ErrorKind::model, "ExecuTorch could not {}: {}", purpose,
       cause.empty() ? fmt::format("error {:#x}", static_cast<unsigned>(error)) : cause);
}

template <class T>
T checked(runtime::Result<T> result, std::string_view purpose) {
  check(result.error(), purpose);
  return std::move(result.get());
}

const std::map<ScalarType, ElementType>& element_types() {
  static const std::map<ScalarType, ElementType> types{{ScalarType::Float, ElementType::float32},
                                                       {ScalarType::Half, ElementType::float16},
                                                       {ScalarType::Byte, ElementType::uint8},
                                                       {ScalarType::Int, ElementType::int32},
                                                       {ScalarType::Long, ElementType::int64}};
  return types;
}

Port port_of(std::string name, const auto& tensor) {
  const auto found = element_types().find(tensor.scalar_type());
  return {std::move(name), found == element_types().end() ? ElementType::undefined : found->second,
          Shape(tensor.sizes().begin(), tensor.sizes().end())};
}

class ExecuTorchInterpreter final : public Interpreter {
 public:
  ExecuTorchInterpreter(Tensor bytes, bool takes_all_cores)
      : bytes_(std::move(bytes)),
        takes_all_cores_(takes_all_cores),
        module_(std::make_unique<extension::BufferDataLoader>(bytes_.data(), bytes_.byte_size())) {
    const auto guard = limit_threads();
    check(module_.load(runtime::Program::Verification::InternalConsistency), "read the model");
    check(module_.load_forward(), "load the model");
    const runtime::MethodMeta method = checked(module_.method_meta("forward"), "load the model");
    for (std::size_t i = 0; i < method.num_inputs(); ++i) {
      const runtime::TensorInfo info = checked(method.input_tensor_meta(i), "describe an input");
      const Port& port = signature_.inputs.emplace_back(port_of(fmt::format("input{}", i), info));
      const Tensor& memory = inputs_.emplace_back(port.type, port.shape);
      views_.push_back(extension::from_blob(memory.data(), {port.shape.begin(), port.shape.end()}, info.scalar_type()));
    }
    for (std::size_t i = 0; i < method.num_outputs(); ++i)
      signature_.outputs.push_back(
          port_of(fmt::format("output{}", i), checked(method.output_tensor_meta(i), "describe an output")));
  }

  Signature signature() const override { return signature_; }

  Tensor input(std::size_t index, const Shape& shape) override { return inputs_.at(index).reshaped(shape); }

  std::vector<Tensor> run() override {
    const auto guard = limit_threads();
    const std::vector<runtime::EValue> inputs(views_.begin(), views_.end());
    std::vector<Tensor> outputs;
    for (const runtime::EValue& value : checked(module_.forward(inputs), "run the model")) {
      Port port = port_of("", value.toTensor());
      outputs.emplace_back(port.type, std::move(port.shape), value.toTensor().mutable_data_ptr());
    }
    return outputs;
  }

 private:
  using Guard = extension::threadpool::NoThreadPoolGuard;

  /// It has one pool for the process, with a thread for each core. The only other choice is the caller's thread.
  std::optional<Guard> limit_threads() const {
    return takes_all_cores_ ? std::optional<Guard>() : std::optional<Guard>(std::in_place);
  }

  Tensor bytes_;
  bool takes_all_cores_;
  extension::Module module_;
  Signature signature_;
  std::vector<Tensor> inputs_;
  std::vector<extension::TensorPtr> views_;
};

/// Left to itself, XNNPACK has one workspace for the process, so passes on several threads would take turns.
void give_each_interpreter_a_workspace() {
  constexpr int kPerModel = 1;  // Each interpreter loads its own. The wheel lacks the header that names these.
  runtime::BackendOptions<1> options;
  check(options.set_option("workspace_sharing_mode", kPerModel), "set up XNNPACK");
  check(runtime::set_option("XnnpackBackend", options.view()), "set up XNNPACK");
}

class ExecuTorchBackend final : public Backend {
 public:
  ExecuTorchBackend() { runtime::register_pal(runtime::PalImpl::create(keep_complaint, nullptr)); }

  std::string version() const override { return "ExecuTorch " TERCEL_EXECUTORCH_VERSION; }

  std::vector<std::string> devices() const override { return {"cpu"}; }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    give_each_interpreter_a_workspace();
    const auto load = [bytes = aligned_copy(model.bytes), all = options.threads_per_request() >= available_cores()] {
      return std::make_unique<ExecuTorchInterpreter>(bytes, all);
    };
    return std::make_unique<InterpretedProgram>(load, options.concurrency, Placement{"CPU", ElementType::float32});
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::ExecuTorchBackend)
