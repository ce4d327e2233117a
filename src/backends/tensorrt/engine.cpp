#include "backends/tensorrt/engine.h"

#include <algorithm>

#include "backends/tensorrt/context.h"
#include "backends/tensorrt/library.h"
#include "base/text.h"

namespace tercel::tensorrt {
namespace {

constexpr std::string_view kBuildHere =
    "Export it again on this machine, or give the model that it came from, with device=0";

/// TensorRT tells the causes apart only in the words of its log.
[[noreturn]] void refuse_plan(const gpu::Device& device) {
  const std::string cause = take_logged_error();
  const auto mentions = [text = lowercase(cause)](std::string_view words) {
    return text.find(words) != std::string::npos;
  };
  // The message for a missing plugin names its version too.
  if (mentions("plugin")) fail(ErrorKind::model, "the engine needs a plugin that is not loaded: {}", cause);
  if (mentions("size specified in header") || mentions("out of bounds"))
    fail(ErrorKind::model, "the engine is cut short or damaged. Copy or download it again");
  if (mentions("incompatible device") || mentions("compute capability"))
    fail(ErrorKind::model, "the engine was built for another GPU than this {}. {}", device.name(), kBuildHere);
  if (mentions("version") || mentions("magic tag"))
    fail(ErrorKind::model, "the engine was built by another version than this {}. {}", Library::get().name(),
         kBuildHere);
  fail(ErrorKind::model, "{} could not load the engine: {}", Library::get().name(), cause);
}

bool is_open(const Port& port) { return std::ranges::count(port.shape, kDynamic) > 0; }

}  // namespace

Engine::Engine(std::string_view plan, Origin origin, const CompileOptions& options)
    : device_(gpu::Device::at(options.device.gpu_index())),
      plan_(origin == Origin::graph ? plan : ""),
      placement_{device_.name()},
      concurrency_(options.concurrency) {
  if (plan.starts_with("vtrt"))
    fail(ErrorKind::model, "this engine is TensorRT-RTX's, whose engines Tercel builds but does not run. {}",
         kBuildHere);
  const gpu::Device::Scope scope(device_);
  take_logged_error();
  runtime_ = Library::get().create_runtime();
  if (options.device.is_dla()) runtime_->setDLACore(options.device.index);
  engine_.reset(runtime_->deserializeCudaEngine(plan.data(), plan.size()));
  if (!engine_) refuse_plan(device_);
  describe(origin);
  const auto has_range = [&](const Port& input) { return range_of(input).least != range_of(input).most; };
  // The GPU takes the layers that a DLA lacks, and all of an engine that was built for a range of shapes.
  if (options.device.is_dla() && std::ranges::none_of(signature_.inputs, has_range))
    placement_.device = fmt::format("DLA {} and {}", options.device.index, device_.name());
  if (origin == Origin::graph) placement_.precision = options.allow_half ? ElementType::float16 : ElementType::float32;
  // There, contexts cannot share a profile.
  if (Library::get().release() == Release::v8_6 && std::ranges::any_of(signature_.inputs, is_open)) concurrency_ = 1;
}

Engine::~Engine() {
  const gpu::Device::Scope scope(device_);
  engine_.reset();
  runtime_.reset();
}

void Engine::describe(Origin origin) {
  for (std::int32_t i = 0; i < engine_->getNbIOTensors(); ++i) {
    const char* name = engine_->getIOTensorName(i);
    const Port port{name, to_element_type(engine_->getTensorDataType(name)), to_shape(engine_->getTensorShape(name))};
    if (port.type == ElementType::undefined || engine_->getTensorFormat(name) != api::TensorFormat::kLINEAR) {
      fail(ErrorKind::model, "its tensor '{}' has a packed type or layout. Build it with linear inputs and outputs",
           name);
    }
    (engine_->getTensorIOMode(name) == api::TensorIOMode::kINPUT ? signature_.inputs : signature_.outputs)
        .push_back(port);
  }
  if (origin == Origin::file) std::ranges::sort(signature_.outputs, {}, &Port::name);
}

ShapeRange Engine::range_of(const Port& input) const {
  if (!is_open(input)) return {input.shape, input.shape, input.shape};
  using enum api::OptProfileSelector;
  const auto at = [&](auto corner) { return to_shape(engine_->getProfileShape(input.name.c_str(), 0, corner)); };
  return {at(kMIN), at(kOPT), at(kMAX)};
}

std::optional<ShapeRange> Engine::range() const {
  if (signature_.inputs.empty() || !is_open(signature_.inputs.front())) return std::nullopt;
  return range_of(signature_.inputs.front());
}

std::unique_ptr<Request> Engine::create_request() const { return create_context(*this); }

}  // namespace tercel::tensorrt
