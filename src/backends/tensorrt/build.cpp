#include "backends/tensorrt/build.h"

#include <algorithm>
#include <array>

#include "backends/tensorrt/legalise/legalise.h"
#include "backends/tensorrt/library.h"
#include "backends/tensorrt/profile.h"
#include "base/text.h"
#include "gpu/device.h"
#include "graph/onnx/external_data.h"
#include "graph/onnx/onnx.h"

namespace tercel::tensorrt {
namespace {

/// A strongly typed network computes in the types of its graph. The others leave that to the builder's flags.
bool is_strongly_typed(Release release, const CompileOptions& options) {
  return release != Release::v8_6 && (release != Release::v10 || !options.device.is_dla());
}

std::uint32_t network_flags(Release release, bool strongly_typed) {
  constexpr std::uint32_t kExplicitBatchOf8 = 1;
  constexpr std::uint32_t kStronglyTypedOf10 = 2;  // Later ones always are.
  if (release == Release::v8_6) return kExplicitBatchOf8;
  return release == Release::v10 && strongly_typed ? kStronglyTypedOf10 : 0;
}

// The next two are templates, since each SDK lacks some of what they name.

template <class Flag = api::BuilderFlag>
void allow_precisions(api::IBuilderConfig& config, bool half, bool integers) {
  if constexpr (requires { Flag::kFP16; }) {
    if (half) config.setFlag(Flag::kFP16);
    if (integers) config.setFlag(Flag::kINT8);
  }
}

bool set_values(auto& profile, const char* input, api::OptProfileSelector corner, const Shape& values) {
  const auto count = static_cast<std::int32_t>(values.size());
  if constexpr (requires { profile.setShapeValuesV2(input, corner, values.data(), count); }) {
    return profile.setShapeValuesV2(input, corner, values.data(), count);
  } else {
    return profile.setShapeValues(input, corner, std::vector<std::int32_t>(values.begin(), values.end()).data(), count);
  }
}

void add_profile(const Profile& ranges, api::IBuilder& builder, const api::INetworkDefinition& network,
                 api::IBuilderConfig& config) {
  using enum api::OptProfileSelector;
  api::IOptimizationProfile* profile = builder.createOptimizationProfile();  // The builder owns it.
  for (std::int32_t i = 0; i < network.getNbInputs(); ++i) {
    const api::ITensor& input = *network.getInput(i);
    const char* name = input.getName();
    const auto found = ranges.find(name);
    if (found == ranges.end() && input.isShapeTensor()) {
      fail(ErrorKind::argument,
           "the values of its input '{}' become sizes, so TensorRT needs their range. Export it with min_shapes, "
           "opt_shapes and max_shapes",
           name);
    }
    const bool is_open = std::ranges::count(to_shape(input.getDimensions()), kDynamic) > 0;
    if (found == ranges.end() || (!is_open && !input.isShapeTensor())) continue;
    const ShapeRange& range = found->second;
    for (const auto& [corner, shape] : {std::pair{kMIN, range.least}, {kOPT, range.usual}, {kMAX, range.most}}) {
      if (!(is_open ? profile->setDimensions(name, corner, to_dims(shape)) : set_values(*profile, name, corner, shape)))
        refuse(fmt::format("take {} for '{}'", to_string(shape), name));
    }
  }
  if (!ranges.empty() && config.addOptimizationProfile(profile) < 0) refuse("take the range of shapes");
}

void place_on_dla(const api::IBuilder& builder, api::IBuilderConfig& config, int core) {
  if (const int cores = builder.getNbDLACores(); core >= cores) {
    fail(ErrorKind::unavailable, "there is no DLA {}: this machine has {}, counted from 0. Use device=0", core, cores);
  }
  config.setDefaultDeviceType(api::DeviceType::kDLA);
  config.setDLACore(core);
  config.setFlag(api::BuilderFlag::kGPU_FALLBACK);
}

/// A DLA takes only fixed sizes, and TensorRT would give the GPU every layer that has an open one.
void fix_inputs_for_dla(GraphModel& model, Purpose purpose, EngineOptions& options) {
  const Profile ranges = plan_profile(model, options);
  for (ValueInfo& input : model.graph.inputs) {
    const auto found = ranges.find(input.name);
    if (found == ranges.end()) continue;
    const ShapeRange& range = found->second;
    if (purpose == Purpose::file && range.least != range.most) {
      fail(ErrorKind::argument,
           "a DLA takes one shape, and '{}' would take {}. Export it with imgsz and batch, and without dynamic=True",
           input.name, to_string(range));
    }
    Dims& shape = input.type.shape.value();
    const auto is_fixed = [](const Dim& size) { return size.constant().value_or(kDynamic) >= 0; };
    if (std::ranges::all_of(shape, is_fixed)) continue;  // The range is that of its values.
    shape.assign(range.usual.begin(), range.usual.end());
    options.stated.erase(input.name);
  }
}

Signature signature_of(const api::INetworkDefinition& network) {
  const auto port = [](const api::ITensor* tensor) {
    return Port{tensor->getName(), to_element_type(tensor->getType()), to_shape(tensor->getDimensions())};
  };
  Signature signature;
  for (std::int32_t i = 0; i < network.getNbInputs(); ++i) signature.inputs.push_back(port(network.getInput(i)));
  for (std::int32_t i = 0; i < network.getNbOutputs(); ++i) signature.outputs.push_back(port(network.getOutput(i)));
  return signature;
}

}  // namespace

NativeModel build_plan(const ModelContent& content, const CompileOptions& options, Purpose purpose) {
  const Library& library = Library::get();
  const Release release = library.release();
  const bool strongly_typed = is_strongly_typed(release, options);
  GraphModel model = content.path.empty() ? read_onnx(as_text(content.bytes)) : read_onnx_file(content.path);
  ExternalData(model, {}).bring_inside();
  const bool is_quantised =
      std::ranges::any_of(model.graph.nodes, [](const Node& node) { return node.is("DequantizeLinear"); });
  if (options.device.is_dla() && !options.allow_half && !is_quantised)
    fail(ErrorKind::argument, "a DLA does not compute in fp32. Add quantize=16");
  EngineOptions engine = options.engine;
  if (options.device.is_dla()) fix_inputs_for_dla(model, purpose, engine);
  legalise(model, {release, options.allow_half && strongly_typed, library.minor_version()});
  const Profile ranges = plan_profile(model, engine);

  // TensorRT-RTX builds for all of its GPUs at once, and needs none for that.
  std::optional<gpu::Device::Scope> scope;
  if (release != Release::rtx) scope.emplace(gpu::Device::at(options.device.gpu_index()));
  take_logged_error();
  const std::unique_ptr builder = library.create_builder();
  const std::unique_ptr network =
      made(builder->createNetworkV2(network_flags(release, strongly_typed)), "make a network");
  const std::unique_ptr parser = library.create_parser(*network);  // It holds the weights until the build has ended.
  const std::string onnx = write_onnx(model);
  if (!parser->parse(onnx.data(), onnx.size(), nullptr)) refuse("read the graph");

  const std::unique_ptr config = made(builder->createBuilderConfig(), "make its settings");
  if (!options.allow_half) config->clearFlag(api::BuilderFlag::kTF32);  // It keeps 10 bits of each factor.
  if (!strongly_typed) allow_precisions(*config, options.allow_half, is_quantised);
  if (options.engine.workspace) config->setMemoryPoolLimit(api::MemoryPoolType::kWORKSPACE, *options.engine.workspace);
  if (options.device.is_dla()) place_on_dla(*builder, *config, options.device.index);
  add_profile(ranges, *builder, *network, *config);
  const std::unique_ptr plan = made(builder->buildSerializedNetwork(*network, *config), "build the engine");
  return {.graph = std::string(static_cast<const char*>(plan->data()), plan->size()),
          .signature = signature_of(*network),
          .ranges = ranges};
}

}  // namespace tercel::tensorrt
