#include "pipeline/runner.h"

#include <algorithm>

#include "base/text.h"
#include "pipeline/batch.h"
#include "pipeline/describe.h"
#include "pipeline/speedups.h"
#include "tasks/postprocess.h"

namespace tercel {

Runner::Runner(const ModelFile& file, Metadata metadata, RunSettings settings, bool may_split)
    : settings_(std::move(settings)),
      uses_kernels_(settings_.speedups && settings_.compile.options.is_on_nvidia() && cuda::has_kernels()) {
  // Elsewhere the whole head costs less than bringing its inputs back.
  const bool on_cpu = is_one_of(settings_.compile.options.device, " cpu intel:cpu");
  if (may_split && settings_.head == Head::sparse && settings_.speedups && on_cpu) {
    if (std::optional<SparseModel> sparse = make_sparse(file, metadata).value) {
      split_ = std::move(sparse->split);
      metadata.layout = sparse->layout;
    }
  }
  executable_ = std::make_unique<Executable>(split_ ? file.with_graph(split_->trunk) : file, settings_.compile);
  info_ = describe(*executable_, metadata);
  info_.layers = file.layers;
}

const Executable& Runner::dense_part(std::size_t part) const {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Executable>& compiled = dense_parts_[part];
  if (!compiled) {
    CompileSettings as_the_trunk = settings_.compile;
    as_the_trunk.backends = {&executable_->backend()};
    compiled = std::make_unique<Executable>(ModelFile().with_graph(split_->dense_parts[part]), as_the_trunk);
  }
  return *compiled;
}

SparseHead::DenseRoute Runner::dense_route() const {
  // The sparse head has one thread and float32, and gathers its inputs.
  constexpr double kShareThatCostsAsMuch = 0.9;
  constexpr double kGainOfHalfPrecision = 2;
  const CompileOptions& options = settings_.compile.options;
  const double threads = options.threads_per_stream();
  const bool is_half = options.allow_half && executable_->placement().precision != ElementType::float32;
  return {kShareThatCostsAsMuch / threads / (is_half ? kGainOfHalfPrecision : 1),
          [this](std::size_t part, const Tensor& input, const std::function<void(const Tensor&)>& use) {
            const Shape shape{1, input.shape()[0], input.shape()[1], input.shape()[2]};
            const std::shared_ptr<Request> request = dense_part(part).acquire(shape);
            std::ranges::copy(input.elements<const float>(), request->input(0, shape).elements<float>().begin());
            use(request->run().at(0)[0].to_float32());
          }};
}

void Runner::finish(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
                    Result& result) const {
  if (!split_) return postprocess(item_of(outputs, picture, batch), info_.head, selection, result);
  const SparseHead::DenseRoute dense = dense_route();
  postprocess(split_->head.finish(outputs, picture, selection.conf, dense), info_.head, selection, result);
}

std::shared_ptr<cuda::Stages> Runner::stages_on(const gpu::Device& device) const {
  return uses_kernels_ ? stages_.acquire(device) : nullptr;
}

void Runner::warm_up(std::span<const Shape> inputs) const {
  executable_->warm_up(inputs);
  for (std::size_t part = 0; split_ && part < split_->head.parts.size(); ++part) {
    if (!split_->head.parts[part].branch.empty()) dense_part(part);
  }
}

}  // namespace tercel
