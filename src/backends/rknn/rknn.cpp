#include <cstring>

#include "backends/interpreter.h"
#include "backends/rknn/api.h"
#include "base/shared_library.h"

namespace tercel::rknn {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary opened("librknnrt.so",
                                    "An RKNN model runs only on a Rockchip board, with Rockchip's runtime");
  return opened;
}

template <class Function>
void call(const char* name, auto... args) {
  constexpr int kNoDevice = -3;
  constexpr int kOtherDriver = -10;
  constexpr int kOtherChip = -13;
  const int status = library().function<Function>(name)(args...);
  if (status == kNoDevice) fail(ErrorKind::unavailable, "RKNN finds no NPU that it can use");
  if (status == kOtherDriver) fail(ErrorKind::unavailable, "librknnrt and the NPU's driver do not match; update both");
  if (status == kOtherChip)
    fail(ErrorKind::model, "it was exported for another Rockchip chip. Export it with name= this one");
  if (status < 0) fail(ErrorKind::model, "RKNN does not take the model: {} gave status {}", name, status);
}

class OwnedContext {
 public:
  explicit OwnedContext(const Tensor& model) {
    call<Init>("rknn_init", &context_, model.data(), static_cast<std::uint32_t>(model.byte_size()),
               kKeepProcessPriority, nullptr);
  }
  OwnedContext(const OwnedContext&) = delete;
  OwnedContext& operator=(const OwnedContext&) = delete;
  ~OwnedContext() { destroy_(context_); }

  Context get() const { return context_; }

 private:
  Destroy* destroy_ = library().function<Destroy>("rknn_destroy");
  Context context_ = 0;
};

/// The library scales, quantises and reorders: pictures go in as 8-bit NHWC, and floats come out.
class RknnInterpreter final : public Interpreter {
 public:
  explicit RknnInterpreter(const Tensor& model) : context_(model) {
    const auto counts = ask(Query::counts, Counts{});
    for (std::uint32_t i = 0; i < counts.inputs; ++i) {
      const TensorInfo info = ask(Query::input, TensorInfo{.index = i});
      Shape& shape = signature_.inputs.emplace_back(port_of(info, ElementType::uint8)).shape;
      if (info.order == Order::nchw && shape.size() == 4) shape = {shape[0], shape[2], shape[3], shape[1]};
      inputs_.emplace_back(ElementType::uint8, shape);
    }
    for (std::uint32_t i = 0; i < counts.outputs; ++i) {
      const Port& port =
          signature_.outputs.emplace_back(port_of(ask(Query::output, TensorInfo{.index = i}), ElementType::float32));
      outputs_.emplace_back(port.type, port.shape);
    }
  }

  Signature signature() const override { return signature_; }

  Tensor input(std::size_t index, const Shape& shape) override { return inputs_.at(index).reshaped(shape); }

  std::vector<Tensor> run() override {
    std::vector<Input> inputs;
    inputs.reserve(inputs_.size());
    for (const Tensor& each : inputs_)
      inputs.push_back({count_of(inputs), each.data(), bytes_of(each), false, Element::uint8, Order::nhwc});
    std::vector<Output> outputs;
    outputs.reserve(outputs_.size());
    for (const Tensor& each : outputs_) outputs.push_back({true, true, count_of(outputs), each.data(), bytes_of(each)});
    call<SetInputs>("rknn_inputs_set", context_.get(), count_of(inputs), inputs.data());
    call<Run>("rknn_run", context_.get(), nullptr);
    call<GetOutputs>("rknn_outputs_get", context_.get(), count_of(outputs), outputs.data(), nullptr);
    call<ReleaseOutputs>("rknn_outputs_release", context_.get(), count_of(outputs), outputs.data());
    return outputs_;
  }

 private:
  static std::uint32_t count_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }
  static std::uint32_t bytes_of(const Tensor& tensor) { return static_cast<std::uint32_t>(tensor.byte_size()); }

  static Port port_of(const TensorInfo& info, ElementType type) {
    const std::span sizes = std::span(info.sizes).first(std::min<std::size_t>(info.rank, info.sizes.size()));
    return {{info.name.data(), strnlen(info.name.data(), info.name.size())}, type, {sizes.begin(), sizes.end()}};
  }

  template <class Answer>
  Answer ask(Query query, Answer answer) const {
    call<Ask>("rknn_query", context_.get(), query, &answer, std::uint32_t{sizeof answer});
    return answer;
  }

  OwnedContext context_;
  Signature signature_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

class RknnBackend final : public Backend {
 public:
  RknnBackend() { library(); }

  std::string version() const override { return "RKNN"; }  // Only a loaded model can be asked for more.

  std::vector<std::string> devices() const override { return {"the board's NPU"}; }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    // Each context takes whichever of the NPU's cores is free.
    const auto load = [bytes = aligned_copy(model.bytes)] { return std::make_unique<RknnInterpreter>(bytes); };
    return std::make_unique<InterpretedProgram>(load, options.concurrency, Placement{"NPU"});
  }
};

}  // namespace
}  // namespace tercel::rknn

TERCEL_MODULE(tercel::rknn::RknnBackend)
