#include "tercel/auto_backend.h"

#include <algorithm>

#include "base/log.h"
#include "load/model_parts.h"
#include "predict/step.h"
#include "preprocess/preprocess.h"
#include "spec/batch.h"
#include "tasks/dense.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

const Network& network_of(const Model& model) { return *parts_of(model).first().network({.is_dense = true}); }

/// Adds one picture's part of each output to the batch's.
void append(std::span<const Tensor> items, std::vector<DenseOutput>& outputs) {
  outputs.resize(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    DenseOutput& output = outputs[i];
    const std::int64_t pictures = output.shape.empty() ? 0 : output.shape.front();
    output.shape = items[i].shape();
    output.shape.insert(output.shape.begin(), pictures + 1);
    const Tensor floats = items[i].to_float32();
    const std::span values = floats.elements<const float>();
    output.values.insert(output.values.end(), values.begin(), values.end());
  }
}

Step plan(const Model& model, const Tensor& planes, const ForwardOptions& options) {
  Tensor::byte_size(planes.type(), planes.shape());
  const PredictOptions asked{
      .augment = options.augment, .embed = options.embed, .visualize = options.feature_maps != nullptr};
  Step step = plan_planes(parts_of(model).first(), planes, asked, Use::raw_outputs);
  step.recipe.levels = {};  // The caller has normalised it, and put its channels in order.
  if (step.recipe.colors == PixelFormat::bgr) step.recipe.colors = PixelFormat::rgb;
  return step;
}

}  // namespace

AutoBackend AutoBackend::load(const std::filesystem::path& location, const LoadOptions& options) {
  const WarningScope scope(options.on_warning);
  return AutoBackend(Model::open(location, options));
}

AutoBackend::AutoBackend(Model model) : model_(std::move(model)) { network_of(model_); }

std::vector<DenseOutput> AutoBackend::forward(std::span<const float> input, const InputShape& shape,
                                              const ForwardOptions& options) const {
  const Tensor planes(ElementType::float32, {shape.begin(), shape.end()}, const_cast<float*>(input.data()));
  if (planes.count() != input.size())
    fail(ErrorKind::argument, "the shape {} has {} values, not {}", to_string(planes.shape()), planes.count(),
         input.size());
  const Step step = plan(model_, planes, options);
  const ModelInfo& info = step.info();
  const Shape batch_shape = step.network->input_shape(step.recipe, shape[0], step.recipe.size);
  const std::int64_t slots = batch_shape[0];

  std::vector<DenseOutput> outputs;
  const std::shared_ptr<Request> request = step.network->program().acquire(batch_shape);
  for (std::int64_t first = 0; first < shape[0]; first += slots) {
    const std::int64_t count = std::min<std::int64_t>(slots, shape[0] - first);
    const Tensor batch = request->input(0, batch_shape);
    for (std::int64_t i = 0; i < count; ++i) preprocess(planes[first + i], step.recipe, batch[i]);
    fill_with_zeros(batch, count);
    const std::vector<Tensor> results = request->run();
    for (std::int64_t i = 0; i < count; ++i) {
      const std::vector<Tensor> items = item_of(results, i, slots);
      append(
          step.variant.embed.empty() ? dense_outputs(items, info.head, step.recipe.size) : std::vector{items.front()},
          outputs);
      if (!step.variant.visualize || first + i > 0) continue;
      Result seen;
      add_feature_maps(std::span(items).last(info.layers.size()), info.layers, seen);
      *options.feature_maps = std::move(seen.feature_maps);
    }
  }
  return outputs;
}

void AutoBackend::warmup(const InputShape& shape) const {
  const Step step = plan(model_, Tensor(ElementType::float32, {shape.begin(), shape.end()}, nullptr), {});
  step.network->program().warm_up(std::array{step.network->input_shape(step.recipe, shape[0], step.recipe.size)});
}

Task AutoBackend::task() const { return network_of(model_).info().head.task; }

const std::vector<std::string>& AutoBackend::names() const { return network_of(model_).info().names; }

Size AutoBackend::imgsz() const { return network_of(model_).info().recipe.size; }

int AutoBackend::channels() const { return network_of(model_).info().recipe.channels(); }

int AutoBackend::stride() const { return network_of(model_).info().recipe.stride; }

bool AutoBackend::fp16() const {
  const ElementType precision = network_of(model_).program().placement().precision;
  return network_of(model_).info().recipe.type == ElementType::float16 || precision == ElementType::float16 ||
         precision == ElementType::bfloat16;
}

bool AutoBackend::nhwc() const { return network_of(model_).info().recipe.layout == TensorLayout::nhwc; }

}  // namespace tercel
