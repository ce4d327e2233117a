#include <map>
#include <mutex>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/dnn.hpp>

#include "backends/backend.h"
#include "backends/opencv/rewrite.h"
#include "base/error.h"
#include "base/on_exit.h"
#include "base/text.h"
#include "graph/constant.h"
#include "graph/flow.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

template <class Action>
std::invoke_result_t<Action> calling_opencv(std::string_view purpose, Action action) {
  try {
    return action();
  } catch (const cv::Exception& error) {
    std::string cause(trim(error.err));
    std::ranges::replace(cause, '\n', ' ');
    fail(ErrorKind::model, "OpenCV could not {}: {}", purpose, cause);
  }
}

/// The importer logs what it is about to throw. The level is the whole process's, so it is put back.
cv::dnn::Net read_quietly(const std::string& onnx) {
  namespace logging = cv::utils::logging;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const OnExit restore([level = logging::setLogLevel(logging::LOG_LEVEL_SILENT)] { logging::setLogLevel(level); });
  return calling_opencv("read the model", [&] { return cv::dnn::readNetFromONNX(onnx.data(), onnx.size()); });
}

Port port_of(const ValueInfo& value) {
  Port port{value.name, value.type.element};
  for (const Dim& size : value.type.shape.value_or(Dims{}))
    port.shape.push_back(size.constant().value_or(0) > 0 ? *size.constant() : kDynamic);
  return port;
}

Tensor floats_of(const Constant& constant) {
  Tensor tensor(ElementType::float32, constant.shape);
  std::ranges::transform(real_elements(constant).value_or(std::vector<double>()), tensor.elements<float>().begin(),
                         [](double value) { return static_cast<float>(value); });
  return tensor;
}

/// A net takes one shape, and does one inference at a time.
class FixedNet {
 public:
  FixedNet(const GraphModel& general, const Shape& input) {
    const GraphModel model = rewritten_for_opencv(general, input);
    net_ = read_quietly(write_onnx(model));
    const Flow flow(model.graph);
    for (const ValueInfo& output : model.graph.outputs) {
      const Constant* table = flow.constant(output.name);
      outputs_.push_back({port_of(output).shape, table == nullptr ? std::nullopt : std::optional(floats_of(*table))});
      if (table == nullptr) computed_.push_back(output.name);
    }
  }

  std::vector<Tensor> run(const Tensor& input) {
    calling_opencv("run the model", [&] {
      net_.setInput(cv::Mat(std::vector<int>(input.shape().begin(), input.shape().end()), CV_32F, input.data()));
      net_.forward(results_, computed_);
    });
    std::vector<Tensor> tensors(outputs_.size());
    std::ranges::transform(outputs_, tensors.begin(), [&, next = std::size_t{0}](const Output& output) mutable {
      if (output.table) return *output.table;
      const cv::Mat& result = results_.at(next++);
      const Tensor flat(ElementType::float32, {static_cast<std::int64_t>(result.total())}, result.data);
      return flat.reshaped(output.shape);  // A Mat has at least two axes.
    });
    return tensors;
  }

 private:
  struct Output {
    Shape shape;
    std::optional<Tensor> table;  ///< OpenCV has no layer for an output that is a constant.
  };

  cv::dnn::Net net_;
  std::vector<Output> outputs_;
  std::vector<std::string> computed_;
  std::vector<cv::Mat> results_;
};

class OpenCvRequest final : public Request {
 public:
  explicit OpenCvRequest(const GraphModel& model) : model_(model) {}

  Tensor input(std::size_t /*index*/, const Shape& shape) override {
    return input_.resize(ElementType::float32, shape);
  }

  std::vector<Tensor> run() override {
    constexpr std::size_t kMostNets = 4;  // Each holds its own weights and activations.
    const Shape& shape = input_.tensor().shape();
    if (nets_.size() == kMostNets && !nets_.contains(shape)) nets_.clear();
    return nets_.try_emplace(shape, model_, shape).first->second.run(input_.tensor());
  }

 private:
  const GraphModel& model_;
  TensorBuffer input_;
  std::map<Shape, FixedNet> nets_;
};

GraphModel own_copy(const ModelContent& content) {
  if (!content.path.empty()) return read_onnx_file(content.path);
  const auto bytes = std::make_shared<std::string>(as_text(content.bytes));
  return read_onnx(*bytes, bytes);
}

class OpenCvProgram final : public Program {
 public:
  OpenCvProgram(const ModelContent& content, int concurrency) : model_(own_copy(content)), concurrency_(concurrency) {
    for (const ValueInfo* input : model_.graph.required_inputs()) signature_.inputs.push_back(port_of(*input));
    for (const ValueInfo& output : model_.graph.outputs) signature_.outputs.push_back(port_of(output));
    for (const std::vector<Port>* ports : {&signature_.inputs, &signature_.outputs}) {
      for (const Port& port : *ports) {
        if (port.type != ElementType::float32)
          fail(ErrorKind::model, "'{}' is {}, and OpenCV has only float32", port.name, to_string(port.type));
      }
    }
    for_each_constant(model_, [](const Constant& constant) {
      if (!constant.external.empty()) fail(ErrorKind::model, "OpenCV does not read weights from other files");
    });
  }

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return {"CPU", ElementType::float32}; }
  std::unique_ptr<Request> create_request() const override { return std::make_unique<OpenCvRequest>(model_); }

 private:
  GraphModel model_;
  int concurrency_;
  Signature signature_;
};

class OpenCvBackend final : public Backend {
 public:
  std::string version() const override { return "OpenCV " + cv::getVersionString(); }

  std::vector<std::string> devices() const override { return {"cpu"}; }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    return std::make_unique<OpenCvProgram>(model, options.concurrency);
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::OpenCvBackend)
