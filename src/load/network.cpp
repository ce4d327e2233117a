#include "load/network.h"

#include "load/describe.h"
#include "load/sparse_head.h"
#include "spec/batch.h"
#include "tasks/postprocess.h"

namespace tercel {
namespace {

/// Gives the tail the anchors that pass, in their order, and zeros in place of the others.
Tensor final_rows(const SharedProgram& tail, const HeadValues& passing, const HeadLayout& head) {
  Shape shape = tail.signature().inputs.front().shape;
  if (shape.at(0) == kDynamic) shape[0] = 1;
  shape.at(2) = static_cast<std::int64_t>(passing.anchors);
  const std::shared_ptr<Request> request = tail.acquire(shape);
  const Tensor raw = request->input(0, shape);
  fill_with_zeros(raw, 0);
  for (std::int64_t row = 0; row < shape[1]; ++row)
    std::ranges::copy(passing.main[row].elements<const float>(), raw[0][row].elements<float>().begin());
  const Tensor rows = request->run().at(0)[0].to_float32();
  if (rows.rank() != 2 || rows.shape()[1] != 6 + head.extras)
    fail(ErrorKind::model, "its NMS gives rows of the shape {}", to_string(rows.shape()));
  return Tensor::of(rows.shape(), rows.elements<const float>());
}

Tensor with_row_for_each_anchor(const Tensor& columns) {
  const std::int64_t values = columns.shape()[0];
  const std::int64_t anchors = columns.shape()[1];
  Tensor rows(ElementType::float32, {anchors, values});
  const float* next = columns.elements<const float>().data();
  const std::span<float> out = rows.elements<float>();
  for (std::int64_t value = 0; value < values; ++value) {
    for (std::int64_t anchor = 0; anchor < anchors; ++anchor) out[anchor * values + value] = *next++;
  }
  return rows;
}

}  // namespace

struct Network::Head {
  Head(SparseHead sparse, int threads_each) : head(std::move(sparse)), threads(threads_each) {}

  SparseHead head;
  int threads;  // Of one inference.
  mutable Pool<cpu::Arena> arenas;
};

Network::~Network() = default;

Network::Network(const ModelFile& file, Metadata metadata, CompileSettings settings, Speedups allowed)
    : uses_kernels_(allowed.gpu_kernels && settings.options.device.is_nvidia() && cuda::has_kernels()) {
  // On another device the whole head costs less than bringing its inputs back.
  std::optional<SparseModel> sparse =
      allowed.sparse_head && settings.options.device.is_cpu() ? make_sparse(file, metadata).value : std::nullopt;
  if (sparse) {
    head_ = std::make_unique<Head>(std::move(sparse->split.head), settings.options.threads_per_request());
    metadata.layout = sparse->layout;
    if (sparse->tail) tail_ = std::make_unique<SharedProgram>(file.with_graph(*std::move(sparse->tail)), settings);
  }
  program_ = std::make_unique<SharedProgram>(sparse ? file.with_graph(std::move(sparse->split.trunk)) : file,
                                             std::move(settings));
  info_ = describe(*program_, metadata);
  info_.layers = file.layers;
  info_.is_imported = file.is_imported;
}

Shape Network::input_shape(const Recipe& recipe, std::size_t pictures, Size size) const {
  Shape shape = recipe.input_shape(info_.fixed_batch.value_or(static_cast<int>(pictures)), size);
  Tensor::byte_size(recipe.type, shape);  // Refuses one that is past the limit, before a runtime allocates it.
  return shape;
}

void Network::postprocess(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
                          Result& result) const {
  if (!head_) return tercel::postprocess(item_of(outputs, picture, batch), info_.head, selection, result);
  const std::shared_ptr<cpu::Arena> arena = head_->arenas.borrow([] { return std::make_unique<cpu::Arena>(); });
  HeadValues values = head_->head.finish(outputs, picture, selection.conf, *arena, head_->threads);
  if (info_.head.layout == Layout::yolov5) values.main = with_row_for_each_anchor(values.main);
  if (tail_ && values.main.count() > 0) values.main = final_rows(*tail_, values, info_.head);
  tercel::postprocess(values, info_.head, selection, result);
}

std::shared_ptr<cuda::Processor> Network::processor_on(const gpu::Device& device) const {
  return uses_kernels_ ? processors_.borrow([&] { return std::make_unique<cuda::Processor>(device); }) : nullptr;
}

}  // namespace tercel
