#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <openvino/core/graph_util.hpp>
#include <openvino/core/version.hpp>
#include <openvino/op/constant.hpp>
#include <openvino/op/fake_quantize.hpp>
#include <openvino/pass/constant_folding.hpp>
#include <openvino/runtime/core.hpp>
#include <sstream>

#include "backends/backend.h"
#include "base/address_space.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "graph/onnx/external_data.h"

namespace tercel {
namespace {

constexpr std::string_view kDevicePrefix = "intel:";

/// OpenVINO puts a line of source location before the cause, for each layer that an exception has passed.
std::string cause_of(const std::exception& error) {
  constexpr std::size_t kLongest = 400;
  std::string cause;
  for (const std::string_view raw : split(error.what(), '\n')) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with("Exception from") || line.starts_with("Check '")) continue;
    cause.append(cause.empty() ? "" : " ").append(line);
  }
  return (cause.empty() ? std::string(trim(error.what())) : cause).substr(0, kLongest);
}

template <class Action>
auto calling_openvino(std::string_view purpose, Action action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(ErrorKind::model, "OpenVINO could not {}: {}", purpose, cause_of(error));
  }
}

ElementType element_type(ov::element::Type_t type) {
  using Pair = std::pair<ov::element::Type_t, ElementType>;
  using enum ov::element::Type_t;
  constexpr auto kTypes = std::to_array<Pair>({
      {f32, ElementType::float32},
      {f16, ElementType::float16},
      {bf16, ElementType::bfloat16},
      {f64, ElementType::float64},
      {i8, ElementType::int8},
      {i16, ElementType::int16},
      {i32, ElementType::int32},
      {i64, ElementType::int64},
      {u8, ElementType::uint8},
      {u16, ElementType::uint16},
      {u32, ElementType::uint32},
      {u64, ElementType::uint64},
      {boolean, ElementType::boolean},
  });
  const auto* found = std::ranges::find(kTypes, type, &Pair::first);
  return found == kTypes.end() ? ElementType::undefined : found->second;
}

std::vector<Port> describe(const std::vector<ov::Output<const ov::Node>>& outputs) {
  std::vector<Port> ports;
  for (const auto& output : outputs) {
    Port& port = ports.emplace_back(output.get_names().empty() ? "" : output.get_any_name(),
                                    element_type(output.get_element_type()));
    if (output.get_partial_shape().rank().is_dynamic()) continue;
    for (const ov::Dimension& size : output.get_partial_shape()) {
      port.shape.push_back(size.is_static() ? size.get_length() : kDynamic);
    }
  }
  return ports;
}

Tensor borrow(ov::Tensor tensor) {
  const ov::Shape& shape = tensor.get_shape();
  return {element_type(tensor.get_element_type()), Shape(shape.begin(), shape.end()), tensor.data()};
}

class OpenVinoRequest final : public Request {
 public:
  OpenVinoRequest(ov::InferRequest request, std::size_t outputs, bool asynchronous)
      : request_(std::move(request)), outputs_(outputs), asynchronous_(asynchronous) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    return calling_openvino("take the input", [&] {
      ov::Tensor tensor = request_.get_input_tensor(index);
      const ov::Shape wanted(shape.begin(), shape.end());
      if (tensor.get_shape() != wanted) tensor.set_shape(wanted);
      return borrow(tensor);
    });
  }

  std::vector<Tensor> run() override {
    return calling_openvino("run the model", [&] {
      if (asynchronous_) {
        request_.start_async();
        request_.wait();
      } else {
        request_.infer();
      }
      std::vector<Tensor> outputs(outputs_);
      for (std::size_t i = 0; i < outputs_; ++i) outputs[i] = borrow(request_.get_output_tensor(i));
      return outputs;
    });
  }

 private:
  ov::InferRequest request_;
  std::size_t outputs_;
  bool asynchronous_;
};

class OpenVinoProgram final : public Program {
 public:
  OpenVinoProgram(ov::CompiledModel model, std::string device, bool throughput)
      : model_(std::move(model)),
        throughput_(throughput),
        signature_{describe(model_.inputs()), describe(model_.outputs())},
        placement_{std::move(device)} {
    // Asked now, since get_property waits for any pass that is under way.
    if (throughput)
      concurrency_ = std::max(static_cast<int>(model_.get_property(ov::optimal_number_of_infer_requests)), 1);
    if (placement_.device != "AUTO")  // It may move the model while it runs.
      placement_.precision = element_type(model_.get_property(ov::hint::inference_precision));
  }

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return placement_; }

  std::unique_ptr<Request> create_request() const override {
    return calling_openvino("make a request", [&] {
      return std::make_unique<OpenVinoRequest>(ov::CompiledModel(model_).create_infer_request(),
                                               signature_.outputs.size(), throughput_);
    });
  }

  std::string save() const override {
    std::ostringstream saved;
    try {
      ov::CompiledModel(model_).export_model(saved);
    } catch (const ov::Exception&) {
      return {};  // AUTO cannot.
    }
    return std::move(saved).str();
  }

 private:
  ov::CompiledModel model_;
  bool throughput_;
  Signature signature_;
  Placement placement_;
  int concurrency_ = 1;
};

ov::AnyMap properties_for(const std::string& device, const CompileOptions& options) {
  ov::AnyMap properties{
      ov::hint::performance_mode(options.concurrency > 1 ? ov::hint::PerformanceMode::THROUGHPUT
                                                         : ov::hint::PerformanceMode::LATENCY),
      // Left alone, OpenVINO computes in bf16 or fp16 wherever the device has them.
      ov::hint::execution_mode(options.allow_half ? ov::hint::ExecutionMode::PERFORMANCE
                                                  : ov::hint::ExecutionMode::ACCURACY),
  };
  // Pinned threads would collide with those that decode, and with other processes.
  ov::AnyMap cpu{ov::inference_num_threads(options.threads), ov::num_streams(options.concurrency),
                 ov::hint::enable_cpu_pinning(false)};
  if (!options.allow_half) cpu.insert(ov::hint::inference_precision(ov::element::f32));
  if (device == "CPU") properties.merge(cpu);
  if (device == "AUTO") properties.insert(ov::device::properties("CPU", cpu));
  return properties;
}

/// On x86-64 without VNNI, OpenVINO adds pairs of 8-bit products in 16 bits, where they overflow.
bool saturates_integer_sums() {
  const auto has = [](std::string_view flag) { return cpu_identity().find(flag) != std::string::npos; };
  return has(" sse2") && !has("_vnni");
}

/// OpenVINO 2026.5 turns some 1 x 1 convolutions of such a model into products that give garbage on several streams.
bool quantises_only_weights(const ov::Model& model) {
  const std::vector<std::shared_ptr<ov::Node>> nodes = model.get_ops();
  const auto holds_codes = [](const std::shared_ptr<ov::Node>& node) {
    if (!ov::is_type<ov::op::v0::Constant>(node)) return false;
    return node->get_element_type().is_integral_number() && node->get_element_type().bitwidth() <= 8;
  };
  const auto quantises = [](const std::shared_ptr<ov::Node>& node) {
    return ov::is_type<ov::op::v0::FakeQuantize>(node);
  };
  return std::ranges::any_of(nodes, holds_codes) && std::ranges::none_of(nodes, quantises);
}

/// Their layers then run in floats. Activations that the model quantises are still rounded to their steps.
void dequantise_weights(const std::shared_ptr<ov::Model>& model) {
  for (const std::shared_ptr<ov::Node>& node : model->get_ops()) ov::pass::enable_constant_folding(node);
  ov::pass::ConstantFolding().run_on_model(model);
}

/// Tercel's reader refuses such a location, but protobuf has ways to spell one that two readers take differently.
void refuse_addresses(std::string_view onnx) {
  if (memmem(onnx.data(), onnx.size(), kAddressMarker.data(), kAddressMarker.size()) != nullptr)
    fail(ErrorKind::model, "it names an address in memory as the place of its weights");
}

/// OpenVINO maps a device's plug-in only when it first compiles. It holds a few copies of the model beside that.
void require_room_to_compile(std::size_t model_bytes, const CompileOptions& options) {
  require_room(192 * kMebibyte + 3 * model_bytes, 2 * options.threads);
}

class OpenVinoBackend final : public Backend {
 public:
  std::string version() const override {
    const std::string_view build = ov::get_openvino_version().buildNumber;
    return fmt::format("OpenVINO {}", build.substr(0, build.find('-')));
  }

  std::vector<std::string> devices() const override {
    std::vector<std::string> names = core_.get_available_devices();
    for (std::string& name : names) name = fmt::format("{}{}", kDevicePrefix, lowercase(name));
    return names;
  }

  std::unique_ptr<Program> compile(const ModelContent& content, const CompileOptions& options) const override {
    require_room_to_compile(content.bytes.size() + content.weights.size(), options);
    const std::string device = resolve(options.device);
    if (device.starts_with("NPU") && !options.allow_half) warn("an NPU computes in fp16, so its scores will differ");
    const std::shared_ptr<ov::Model> model = read(content);
    return calling_openvino("compile the model", [&] {
      // An IR was quantised for these kernels, and is to give what it gives in Ultralytics.
      const bool would_overflow = content.format == "LiteRT" && saturates_integer_sums();
      if (is_one_of(device, {"CPU", "AUTO"}) && (would_overflow || quantises_only_weights(*model)))
        dequantise_weights(model);
      return std::make_unique<OpenVinoProgram>(core_.compile_model(model, device, properties_for(device, options)),
                                               device, options.concurrency > 1);
    });
  }

  std::unique_ptr<Program> restore(std::string&& saved, const CompileOptions& options) const override {
    require_room_to_compile(saved.size(), options);
    const std::string device = resolve(options.device);
    std::istringstream stream(std::move(saved));
    try {
      return std::make_unique<OpenVinoProgram>(core_.import_model(stream, device, properties_for(device, options)),
                                               device, options.concurrency > 1);
    } catch (const ov::Exception&) {
      return nullptr;
    }
  }

  NativeModel convert(const ModelContent& content, const CompileOptions& options) const override {
    const std::shared_ptr<ov::Model> model = read(content);
    return calling_openvino("convert the model", [&] {
      // Only `save_model` compresses, and it writes only to files whose names it chooses.
      const TemporaryFolder scratch;
      const fs::path xml = scratch.path() / "model.xml";
      ov::save_model(model, xml, options.allow_half);
      const auto content_of = [](const fs::path& file) {
        return std::string(as_text(MappedFile(File::open(file, ErrorKind::output)).bytes()));
      };
      return NativeModel{content_of(xml), content_of(scratch.path() / "model.bin")};
    });
  }

 private:
  std::shared_ptr<ov::Model> read(const ModelContent& content) const {
    if (content.format == "ONNX") {
      content.path.empty() ? refuse_addresses(as_text(content.bytes))
                           : refuse_addresses(as_text(MappedFile(File::open(content.path, ErrorKind::model)).bytes()));
    }
    return calling_openvino("read the model", [&] {
      if (!content.path.empty()) return core_.read_model(content.path);
      if (is_one_of(content.format, {"LiteRT", "GraphDef"})) {
        // It takes these only from a file with their suffix, which it maps or reads at once.
        const TemporaryFolder scratch;
        const fs::path file = scratch.path() / (content.format == "LiteRT" ? "model.tflite" : "model.pb");
        write_atomically(file, as_text(content.bytes));
        return core_.read_model(file);
      }
      ov::Tensor weights;  // A copy, since the model goes on reading them.
      if (!content.weights.empty()) {
        weights = ov::Tensor(ov::element::u8, {content.weights.size()});
        std::ranges::copy(content.weights, weights.data<std::uint8_t>());
      }
      return core_.read_model(std::string(as_text(content.bytes)), weights);
    });
  }

  /// OpenVINO's name for a device. With no choice made it is the CPU, or AUTO if there is more than that.
  std::string resolve(const DeviceName& wanted) const {
    if (wanted.kind == DeviceName::Kind::unspecified) return devices().size() > 1 ? "AUTO" : "CPU";
    if (wanted.is_cpu()) return "CPU";
    if (wanted.unit == "auto") return "AUTO";
    const std::vector<std::string> present = devices();
    const std::string device = to_string(wanted);

    // A lone device is listed without its number, and the first of several answers to the bare name.
    const auto matches = [&](const std::string& name) {
      return name == device || name == device + ".0" || name + ".0" == device;
    };
    if (std::ranges::none_of(present, matches)) {
      fail(ErrorKind::unavailable, "OpenVINO finds no device {} on this machine, only {}. Is its driver installed?",
           device, fmt::join(present, ", "));
    }
    std::string name = wanted.unit;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return name;
  }

  mutable ov::Core core_;  // Safe to share between threads.
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::OpenVinoBackend)
