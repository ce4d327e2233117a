#include "tercel/auto_backend.h"

#include <algorithm>

#include "base/error.h"
#include "fetch/url.h"
#include "graph/graph.h"
#include "pipeline/auto_backend_loader.h"
#include "pipeline/batch.h"
#include "pipeline/predictor.h"
#include "preprocess/preprocess.h"
#include "tasks/dense.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

/// A checkpoint's NMS-free head gives rows, as its exports do.
ModelFile as_exported(const ModelFile& file) {
  const std::optional<HeadLayout>& head = file.metadata.layout;
  if (!head || head->layout != Layout::one_to_one || !file.graph) return file;
  GraphModel graph = *file.graph;
  append_best_pairs(graph, {head->classes, head->extras, head->task == Task::obb});
  ModelFile rows = file.with_graph(std::move(graph));
  rows.metadata.layout->layout = Layout::final_rows;
  return rows;
}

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

Job plan(const Predictor& predictor, const Tensor& planes, const ForwardOptions& options) {
  Tensor::byte_size(planes.type(), planes.shape());
  Job job = predictor.plan_planes(
      planes, {.augment = options.augment, .embed = options.embed, .visualize = options.feature_maps != nullptr});
  job.recipe.levels = {};  // The caller has normalised it, and put its channels in order.
  if (job.recipe.colors == PixelFormat::bgr) job.recipe.colors = PixelFormat::rgb;
  return job;
}

}  // namespace

AutoBackend AutoBackend::load(const std::filesystem::path& location, const LoadOptions& options) {
  return AutoBackendLoader::load(location, options, locate_model);
}

AutoBackend AutoBackendLoader::load(const fs::path& location, const LoadOptions& options, const Locator& locate) {
  const std::string name = public_name(location.string());
  return concerning(name, ErrorKind::model, [&] {
    return AutoBackend(
        std::make_shared<Predictor>(as_exported(locate(location, options).file), options, name, true, Head::dense));
  });
}

std::vector<DenseOutput> AutoBackend::forward(std::span<const float> input, const InputShape& shape,
                                              const ForwardOptions& options) const {
  const Tensor planes(ElementType::float32, {shape.begin(), shape.end()}, const_cast<float*>(input.data()));
  if (planes.count() != input.size())
    fail(ErrorKind::argument, "the shape {} has {} values, not {}", to_string(planes.shape()), planes.count(),
         input.size());
  const Job job = plan(*predictor_, planes, options);
  const ModelInfo& info = job.runner->info();
  const int slots = info.fixed_batch.value_or(static_cast<int>(shape[0]));
  const Shape pass = checked_input_shape(job.recipe, slots, job.recipe.size);

  std::vector<DenseOutput> outputs;
  const std::shared_ptr<Request> request = job.runner->executable().acquire(pass);
  for (std::int64_t first = 0; first < shape[0]; first += slots) {
    const std::int64_t count = std::min<std::int64_t>(slots, shape[0] - first);
    const Tensor batch = request->input(0, pass);
    for (std::int64_t i = 0; i < count; ++i) preprocess(planes[first + i], job.recipe, batch[i]);
    fill_with_zeros(batch, count);
    const std::vector<Tensor> results = request->run();
    for (std::int64_t i = 0; i < count; ++i) {
      const std::vector<Tensor> items = item_of(results, i, slots);
      append(job.variant.embed.empty() ? dense_outputs(items, info.head, job.recipe.size) : std::vector{items.front()},
             outputs);
      if (!job.variant.visualize || first + i > 0) continue;
      Result seen;
      add_feature_maps(std::span(items).last(info.layers.size()), info.layers, seen);
      *options.feature_maps = std::move(seen.feature_maps);
    }
  }
  return outputs;
}

void AutoBackend::warmup(const InputShape& shape) const {
  const Job job = plan(*predictor_, Tensor(ElementType::float32, {shape.begin(), shape.end()}, nullptr), {});
  const int slots = job.runner->info().fixed_batch.value_or(static_cast<int>(shape[0]));
  job.runner->warm_up(std::array{checked_input_shape(job.recipe, slots, job.recipe.size)});
}

Task AutoBackend::task() const { return predictor_->info().head.task; }

const std::vector<std::string>& AutoBackend::names() const { return predictor_->info().names; }

Size AutoBackend::imgsz() const { return predictor_->info().recipe.size; }

int AutoBackend::channels() const { return predictor_->info().recipe.channels(); }

int AutoBackend::stride() const { return predictor_->info().recipe.stride; }

bool AutoBackend::fp16() const {
  const ElementType precision = predictor_->placement().precision;
  return predictor_->info().recipe.type == ElementType::float16 || precision == ElementType::float16 ||
         precision == ElementType::bfloat16;
}

bool AutoBackend::nhwc() const { return predictor_->info().recipe.layout == TensorLayout::nhwc; }

}  // namespace tercel
