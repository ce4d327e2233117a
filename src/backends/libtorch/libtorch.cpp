#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/version.h>

#include <sstream>

#include "backends/backend.h"
#include "backends/cuda_libraries.h"
#include "backends/libtorch/whole_floats.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

/// The interpreter's errors end in their cause, after a traceback of the model's code.
auto calling_torch(std::string_view purpose, auto action) {
  const auto refuse = [&](std::string_view message) {
    fail(ErrorKind::model, "libtorch could not {}: {}", purpose, split(trim(message), '\n').back());
  };
  try {
    return action();
  } catch (const c10::Error& error) {
    refuse(error.what_without_backtrace());
  } catch (const std::exception& error) {
    refuse(error.what());
  }
  __builtin_unreachable();
}

void collect(const c10::IValue& value, std::vector<at::Tensor>& tensors) {
  if (value.isTensor()) {
    tensors.push_back(value.toTensor().to(at::kFloat).to(at::kCPU).contiguous());
  } else if (value.isTuple()) {
    for (const c10::IValue& item : value.toTupleRef().elements()) collect(item, tensors);
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) collect(item, tensors);
  }
}

class TorchRequest final : public Request {
 public:
  TorchRequest(torch::jit::Module module, at::TensorOptions place, const WholeFloats& whole_floats, int threads)
      : module_(std::move(module)), place_(place), whole_floats_(whole_floats), threads_(threads) {}

  Tensor input(std::size_t /*index*/, const Shape& shape) override {
    return input_.resize(ElementType::float32, shape);
  }

  std::vector<Tensor> run() override {
    outputs_.clear();
    calling_torch("run the model", [&] {
      // These hold for the calling thread. The optimiser would spend seconds on profiling, and gains nothing on a CPU.
      const c10::InferenceMode no_gradients;
      const torch::jit::GraphOptimizerEnabledGuard as_traced(false);
      const WholeFloats::Pass no_tf32(whole_floats_);
      if (at::get_num_threads() != threads_) at::set_num_threads(threads_);
      collect(module_.forward({at::from_blob(input_.tensor().data(), input_.tensor().shape()).to(place_)}), outputs_);
    });
    std::vector<Tensor> results;
    results.reserve(outputs_.size());
    for (const at::Tensor& output : outputs_)
      results.emplace_back(ElementType::float32, output.sizes().vec(), output.data_ptr());
    return results;
  }

 private:
  torch::jit::Module module_;  // A handle to the program's.
  at::TensorOptions place_;
  const WholeFloats& whole_floats_;
  int threads_;
  TensorBuffer input_;
  std::vector<at::Tensor> outputs_;
};

/// Where it computes, and in what.
at::TensorOptions place_for(const CompileOptions& options) {
  if (!options.device.is_nvidia()) return at::TensorOptions(at::kCPU).dtype(at::kFloat);
  const at::Device gpu(at::kCUDA, static_cast<at::DeviceIndex>(options.device.gpu_index()));
  return at::TensorOptions(gpu).dtype(options.allow_half ? at::kHalf : at::kFloat);
}

torch::jit::Module load(std::span<const std::uint8_t> bytes, const at::TensorOptions& place) {
  return calling_torch("read the model", [&] {
    std::istringstream stream{std::string(as_text(bytes))};
    torch::jit::Module module = torch::jit::load(stream, place.device());
    module.to(place.dtype().toScalarType());
    module.eval();
    // This hands all convolutions to oneDNN. Otherwise a request with one thread gets kernels that take five times as
    // long.
    return place.device().is_cpu() ? torch::jit::optimize_for_inference(module) : module;
  });
}

class TorchProgram final : public Program {
 public:
  TorchProgram(const ModelContent& model, CompileOptions options)
      : place_(place_for(options)),
        module_(load(model.bytes, place_)),
        whole_floats_(place_.device().is_cuda() && !options.allow_half ? WholeFloats(module_) : WholeFloats()),
        options_(std::move(options)),
        signature_{{{"images", ElementType::float32, model.input}}} {}

  const Signature& signature() const override { return signature_; }  // Only a run shows the outputs.
  int concurrency() const override { return options_.concurrency; }

  Placement placement() const override {
    return {options_.device.is_nvidia() ? gpu::Device::at(options_.device.gpu_index()).name() : "CPU",
            place_.dtype() == at::kHalf ? ElementType::float16 : ElementType::float32};
  }

  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<TorchRequest>(module_, place_, whole_floats_, options_.threads_per_request());
  }

 private:
  at::TensorOptions place_;
  torch::jit::Module module_;
  WholeFloats whole_floats_;
  CompileOptions options_;
  Signature signature_;
};

class TorchBackend final : public Backend {
 public:
  std::string version() const override { return "libtorch " TORCH_VERSION; }

  std::vector<std::string> devices() const override { return kTorchCuda.devices(); }

  void require_cuda() const override { kTorchCuda.load(); }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    return std::make_unique<TorchProgram>(model, options);
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::TorchBackend)
