#include "load/network.h"

#include "load/describe.h"
#include "load/sparse_head.h"
#include "spec/batch.h"
#include "tasks/postprocess.h"

namespace tercel {

Network::Network(const ModelFile& file, Metadata metadata, CompileSettings settings, Speedups allowed)
    : settings_(std::move(settings)),
      uses_kernels_(allowed.gpu_kernels && settings_.options.device.is_nvidia() && cuda::has_kernels()) {
  // On another device the whole head costs less than bringing its inputs back.
  if (allowed.sparse_head && settings_.options.device.is_cpu()) {
    if (std::optional<SparseModel> sparse = make_sparse(file, metadata).value) {
      split_ = std::move(sparse->split);
      metadata.layout = sparse->layout;
    }
  }
  program_ = std::make_unique<SharedProgram>(split_ ? file.with_graph(split_->trunk) : file, settings_);
  info_ = describe(*program_, metadata);
  info_.layers = file.layers;
  settings_.backends = {&program_->backend()};  // For the dense parts.
}

Shape Network::input_shape(const Recipe& recipe, std::size_t pictures, Size size) const {
  Shape shape = recipe.input_shape(info_.fixed_batch.value_or(static_cast<int>(pictures)), size);
  Tensor::byte_size(recipe.type, shape);  // Refuses one that is past the limit, before a runtime allocates it.
  return shape;
}

const SharedProgram& Network::dense_part(std::size_t part) const {
  const std::scoped_lock lock(mutex_);
  if (!dense_parts_.contains(part))
    dense_parts_.try_emplace(part, ModelFile().with_graph(split_->dense_parts[part]), settings_);
  return dense_parts_.at(part);
}

SparseHead::DenseRoute Network::dense_route() const {
  // The sparse head has one thread and float32, and gathers its inputs.
  constexpr double kShareThatCostsAsMuch = 0.9;
  constexpr double kGainOfHalfPrecision = 2;
  const double threads = settings_.options.threads_per_request();
  const bool is_half = settings_.options.allow_half && program_->placement().precision != ElementType::float32;
  return {kShareThatCostsAsMuch / threads / (is_half ? kGainOfHalfPrecision : 1),
          [this](std::size_t part, const Tensor& input, const std::function<void(const Tensor&)>& use) {
            const Shape shape{1, input.shape()[0], input.shape()[1], input.shape()[2]};
            const std::shared_ptr<Request> request = dense_part(part).acquire(shape);
            std::ranges::copy(input.elements<const float>(), request->input(0, shape).elements<float>().begin());
            use(request->run().at(0)[0].to_float32());
          }};
}

void Network::postprocess(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
                          Result& result) const {
  if (!split_) return tercel::postprocess(item_of(outputs, picture, batch), info_.head, selection, result);
  const SparseHead::DenseRoute dense = dense_route();
  tercel::postprocess(split_->head.finish(outputs, picture, selection.conf, dense), info_.head, selection, result);
}

std::shared_ptr<cuda::Processor> Network::processor_on(const gpu::Device& device) const {
  return uses_kernels_ ? processors_.borrow([&] { return std::make_unique<cuda::Processor>(device); }) : nullptr;
}

void Network::warm_up(std::span<const Shape> inputs) const {
  program_->warm_up(inputs);
  for (std::size_t part = 0; split_ && part < split_->head.parts.size(); ++part) {
    if (!split_->head.parts[part].branch.empty()) dense_part(part);
  }
}

}  // namespace tercel
