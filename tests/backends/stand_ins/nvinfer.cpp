// Stands in for TensorRT 10 and 11, their ONNX parser and their plugins, on the stand-in driver. Its plans hold the
// ONNX model, which ONNX Runtime runs. The settings of each build go to $STAND_IN_LOG.

#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <ranges>

#include "base/text.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"
#include "tables.h"

// The tables name functions that could be const or static.
// NOLINTBEGIN(readability-identifier-naming, readability-make-member-function-const,
// readability-convert-member-functions-to-static)
extern "C" {
int cuCtxGetCurrent(void** context);
int cuLaunchHostFunc(void* stream, void (*function)(void*), void* data);
int cuStreamSynchronize(void* stream);
}

namespace tercel::test {
namespace {

struct Sizes {
  std::int32_t rank;
  std::array<std::int64_t, 8> sizes;

  static Sizes of(const Shape& shape) {
    Sizes result{static_cast<std::int32_t>(shape.size()), {}};
    std::ranges::copy(shape, result.sizes.begin());
    return result;
  }
  Shape shape() const { return {sizes.begin(), sizes.begin() + rank}; }
};

using Corners = std::array<Sizes, 3>;

/// Calls a virtual function of the caller's logger or allocator.
template <class Result, class... Args>
Result call_back(void* object, std::size_t slot, Args... args) {
  return reinterpret_cast<Result (*)(void*, Args...)>((*static_cast<AnyFunction**>(object))[slot])(object, args...);
}

void require_context() {
  void* context = nullptr;
  cuCtxGetCurrent(&context);
  require(context != nullptr);
}

void note(std::string_view name, std::size_t value) {
  std::ofstream(setting("STAND_IN_LOG"), std::ios::app) << name << ' ' << value << '\n';
}

int type_code(ElementType type) {
  using enum ElementType;
  return std::map<ElementType, int>{{float32, 0}, {float16, 1}, {int32, 3}, {boolean, 4}, {uint8, 5}, {int64, 8}}.at(
      type);
}

std::unique_ptr<Program> compile(std::string_view onnx) {
  return named_backend("onnxruntime").load().compile({.bytes = as_bytes(onnx)}, {});
}

void log_error(void* logger, const char* message) { call_back<void>(logger, is_10() ? 0 : 4, 1, message); }

std::atomic<bool> has_plugins = false;

/// Whether the graph has a layer that is a plugin, and the caller has not registered those.
bool misses_a_plugin(std::string_view onnx) {
  return !has_plugins && std::ranges::any_of(read_onnx(onnx).graph.nodes, [](const Node& node) {
    return node.is_one_of({"DeformConv", "RoiAlign"}) ||
           (node.is_one_of({"ScatterElements"}) && node.text("reduction", "none") != "none");
  });
}

// Building.

struct NetworkTensor : Object {
  explicit NetworkTensor(Port described)
      : Object{at<&NetworkTensor::name>(1, 1), at<&NetworkTensor::sizes>(3, 3), at<&NetworkTensor::type>(5, 4),
               at<&NetworkTensor::holds_sizes>(19, 13)},
        port(std::move(described)) {}
  const char* name() { return port.name.c_str(); }
  Sizes sizes() { return Sizes::of(port.shape); }
  int type() { return type_code(port.type); }
  bool holds_sizes() { return port.name == "sizes"; }

  Port port;
};

struct Network : Object {
  Network()
      : Object{at<&Network::input_count>(12, 12), at<&Network::input>(13, 13), at<&Network::output_count>(14, 14),
               at<&Network::output>(15, 15)} {}
  int input_count() { return static_cast<int>(inputs.size()); }
  NetworkTensor* input(int index) { return &inputs.at(index); }
  int output_count() { return static_cast<int>(outputs.size()); }
  NetworkTensor* output(int index) { return &outputs.at(index); }

  std::string onnx;
  std::deque<NetworkTensor> inputs;
  std::deque<NetworkTensor> outputs;
};

struct Parser {
  static bool parse(Parser* parser, const char* onnx, std::size_t bytes, const char* /*path*/) {
    Network& network = *parser->network;
    network.onnx.assign(onnx, bytes);
    if (misses_a_plugin(network.onnx)) {
      log_error(parser->logger, "Assertion failed: plugin != nullptr: Plugin was not found in the plugin registry!");
      return false;
    }
    note("opset", read_onnx(network.onnx).opset());
    const Signature signature = compile(network.onnx)->signature();
    for (const Port& port : signature.inputs) network.inputs.emplace_back(port);
    for (const Port& port : signature.outputs) network.outputs.emplace_back(port);
    return true;
  }
  static void destroy(const Parser* parser) { delete parser; }

  const AnyFunction* functions = table.data();
  Network* network;
  void* logger;
  Table table =
      table_of({{0, 0, reinterpret_cast<AnyFunction>(parse)}, {9, 7, reinterpret_cast<AnyFunction>(destroy)}}, 0);
};

struct Profile : Object {
  Profile()
      : Object{at<&Profile::set_sizes>(0, 0), at<&Profile::set_values>(2, 6), at<&Profile::set_wide_values>(8, 6)} {}
  bool set_sizes(const char* /*input*/, int corner, const Sizes* sizes) {
    corners.at(corner) = *sizes;
    return true;
  }
  bool set_values(const char* input, int corner, const std::int32_t* values, int count) {
    return set_wide_values(input, corner, Shape(values, values + count).data(), count);
  }
  bool set_wide_values(const char* /*input*/, int corner, const std::int64_t* values, int count) {
    note(fmt::format("last_value_{}", corner), values[count - 1]);
    return true;
  }

  Corners corners{};  // Of the one input that is open.
};

struct Config : Object {
  Config()
      : Object{at<&Config::clear_flag>(8, 6),   at<&Config::set_flag>(9, 7),      at<&Config::set_core>(16, 14),
               at<&Config::set_device>(18, 16), at<&Config::add_profile>(23, 21), at<&Config::set_limit>(41, 30)} {}
  void clear_flag(int flag) { note(fmt::format("flag_{}", flag), 0); }
  void set_flag(int flag) { note(fmt::format("flag_{}", flag), 1); }
  void set_core(int core) { note("build_core", core); }
  void set_device(int type) {
    note("device_type", type);
    prefers_dla = type == 1;
  }
  int add_profile(const Profile* profile) {
    corners = profile->corners;
    return 0;
  }
  void set_limit(int pool, std::size_t bytes) { note(fmt::format("pool_{}", pool), bytes); }

  Corners corners{};
  bool prefers_dla = false;
};

struct PlanHeader {
  std::array<char, 4> magic{'f', 't', 'r', 't'};
  int version = tensorrt_version();
  std::size_t gpu = std::hash<std::string>()(setting("STAND_IN_GPU"));
  std::size_t bytes = 0;
  Corners corners{};
};

struct Plan : Object {
  explicit Plan(std::string bytes) : Object{at<&Plan::data>(0, 0), at<&Plan::size>(1, 1)}, content(std::move(bytes)) {}
  void* data() { return content.data(); }
  std::size_t size() { return content.size(); }

  std::string content;
};

struct Builder : Object {
  Builder()
      : Object{at<&Builder::core_count>(3, 1), at<&Builder::new_config>(5, 3), at<&Builder::new_network>(6, 4),
               at<&Builder::new_profile>(7, 5), at<&Builder::build>(12, 9)} {}
  int core_count() { return 2; }
  Config* new_config() { return new Config; }
  Network* new_network(std::uint32_t flags) {
    note("network_flags", flags);
    return new Network;
  }
  Profile* new_profile() { return &profile; }
  Plan* build(const Network* network, const Config* config) {
    require_context();
    note("builds", 1);
    // Only a batch may be open, and only with one size. Otherwise the layers fall to the GPU, with a mere warning.
    const Shape& input = network->inputs.at(0).port.shape;
    const bool fits_dla = std::ranges::count(input | std::views::drop(1), kDynamic) == 0 &&
                          config->corners[0].shape() == config->corners[2].shape();
    if (config->prefers_dla) note("layers_on_dla", fits_dla ? 1 : 0);
    const PlanHeader header{.bytes = sizeof(PlanHeader) + network->onnx.size(), .corners = config->corners};
    return new Plan(std::string(reinterpret_cast<const char*>(&header), sizeof header) + network->onnx);
  }

  Profile profile;
};

// Running.

struct Context : Object {
  Context(const Program& compiled, const GraphModel& graph)
      : Object{at<&Context::set_shape>(19, 18), at<&Context::shape_of>(20, 19), at<&Context::set_address>(22, 21),
               at<&Context::set_allocator>(30, 29), at<&Context::enqueue>(35, 34)},
        signature(compiled.signature()),
        model(graph),
        request(compiled.create_request()) {}

  bool set_shape(const char* input, const Sizes* sizes) {
    shape = sizes->shape();
    InferenceOptions options;
    options.assumed_inputs[input] = Type::tensor(signature.inputs.at(0).type, Dims(shape.begin(), shape.end()));
    types = infer_shapes(model, options).types.at(&model.graph);
    return true;
  }
  Sizes shape_of(const char* name) {
    Shape sizes;
    for (const Dim& dim : types.at(name).shape.value()) sizes.push_back(dim.constant().value_or(-1));
    return Sizes::of(sizes);
  }
  bool set_address(const char* name, void* memory) {
    addresses[name] = memory;
    return true;
  }
  bool set_allocator(const char* name, void* allocator) {
    allocators[name] = allocator;
    return true;
  }
  bool enqueue(void* stream) {
    cuLaunchHostFunc(stream, [](void* self) { static_cast<Context*>(self)->run(); }, this);
    return allocators.empty() || cuStreamSynchronize(stream) == 0;
  }

  void run() {
    const Tensor input = request->input(0, shape);
    std::memcpy(input.data(), addresses.at(signature.inputs[0].name), input.byte_size());
    const std::vector<Tensor> outputs = request->run();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const char* name = signature.outputs[i].name.c_str();
      void* memory = addresses.at(name);
      if (allocators.contains(name)) {
        const Sizes sizes = Sizes::of(outputs[i].shape());
        memory =
            call_back<void*>(allocators.at(name), 5, name, memory, outputs[i].byte_size(), std::size_t{256}, nullptr);
        call_back<void>(allocators.at(name), 6, name, &sizes);
      }
      std::copy_n(static_cast<const char*>(outputs[i].data()), outputs[i].byte_size(), static_cast<char*>(memory));
    }
  }

  const Signature& signature;
  const GraphModel& model;
  std::unique_ptr<Request> request;
  Shape shape;
  ValueTypes types;
  std::map<std::string, void*> addresses;
  std::map<std::string, void*> allocators;
};

struct Engine : Object {
  Engine(const Corners& profile, std::string_view bytes)
      : Object{at<&Engine::new_context>(3, 3),   at<&Engine::shape_of>(17, 13), at<&Engine::type_of>(18, 14),
               at<&Engine::holds_sizes>(20, 16), at<&Engine::mode_of>(21, 17),  at<&Engine::format_of>(24, 20),
               at<&Engine::corner_of>(27, 23),   at<&Engine::count>(28, 24),    at<&Engine::name_at>(29, 25)},
        corners(profile),
        onnx(bytes) {
    ports.insert(ports.end(), program->signature().outputs.begin(), program->signature().outputs.end());
  }
  ~Engine() override { require_context(); }

  const Port& port(const char* name) { return *std::ranges::find(ports, name, &Port::name); }
  Context* new_context(int strategy) {
    require_context();
    require(strategy == 0);
    return new Context(*program, model);
  }
  Sizes shape_of(const char* name) { return Sizes::of(port(name).shape); }
  int type_of(const char* name) { return type_code(port(name).type); }
  bool holds_sizes(const char* /*name*/) { return false; }
  int mode_of(const char* name) { return name == ports[0].name ? 1 : 2; }
  int format_of(const char* /*name*/) { return 0; }
  Sizes corner_of(const char* /*input*/, int /*profile*/, int corner) { return corners.at(corner); }
  int count() { return static_cast<int>(ports.size()); }
  const char* name_at(int index) { return ports.at(index).name.c_str(); }

  Corners corners;
  std::string onnx;
  GraphModel model = read_onnx(onnx);
  std::unique_ptr<Program> program = compile(onnx);
  std::vector<Port> ports = program->signature().inputs;
};

struct Runtime : Object {
  explicit Runtime(void* callers) : Object{at<&Runtime::load>(1, 1), at<&Runtime::set_core>(3, 2)}, logger(callers) {}
  void set_core(int core) { note("run_core", core); }

  Engine* load(const char* plan, std::size_t bytes) {
    require_context();
    PlanHeader header;
    std::memcpy(static_cast<void*>(&header), plan, std::min(bytes, sizeof header));
    // In the words that TensorRT uses.
    const char* fault = nullptr;
    if (header.bytes != bytes)
      fault = "Serialization assertion failed. Size specified in header does not match archive size";
    if (header.gpu != PlanHeader().gpu) fault = "The engine plan file is generated on an incompatible device";
    if (header.version != tensorrt_version())
      fault = "The engine plan file is not compatible with this version of TensorRT";
    if (fault == nullptr) {
      const std::string_view onnx(plan + sizeof header, bytes - sizeof header);
      if (!misses_a_plugin(onnx)) return new Engine(header.corners, onnx);
      fault = "Cannot find plugin: ROIAlign_TRT, version: 2, namespace:.";
    }
    log_error(logger, fault);
    return nullptr;
  }

  void* logger;
};

}  // namespace

extern "C" {
int getInferLibVersion() { return tensorrt_version(); }

void* createInferBuilder_INTERNAL(void* /*logger*/, int /*version*/) { return new Builder; }

void* createInferRuntime_INTERNAL(void* logger, int /*version*/) { return new Runtime(logger); }

void* createNvOnnxParser_INTERNAL(void* network, void* logger, int version) {
  require(version == 100);
  return new Parser{.network = static_cast<Network*>(network), .logger = logger};
}

bool initLibNvInferPlugins(const void* logger, const char* name_space) {
  require(logger != nullptr && std::string_view(name_space).empty() && !has_plugins.exchange(true));
  return true;
}
}

}  // namespace tercel::test
// NOLINTEND(readability-identifier-naming, readability-make-member-function-const,
// readability-convert-member-functions-to-static)
