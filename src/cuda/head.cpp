#include "cuda/kernels/head.h"

#include <algorithm>

#include "cuda/processor.h"

namespace tercel::cuda {

Tensor Processor::as_floats(const Tensor& tensor, gpu::Buffer& memory) {
  if (tensor.type() == ElementType::float32) return tensor;
  Tensor floats = memory.tensor(ElementType::float32, tensor.shape());
  stream_.launch(Widen{tensor.elements<const std::uint16_t>().data(), static_cast<std::uint32_t>(tensor.count()),
                       floats.elements<float>().data()},
                 tensor.count());
  return floats;
}

const std::uint8_t* Processor::wanted_labels(const HeadLayout& head, const Selection& selection) {
  if (!selection.classes) return nullptr;
  Parcel parcel(up_, head.classes);
  const Parcel::Part is_wanted = parcel.add<std::uint8_t>(head.classes);
  std::ranges::fill(is_wanted.host, 0);
  for (const int label : *selection.classes) {
    if (label >= 0 && label < head.classes) is_wanted.host[label] = 1;
  }
  parcel.send(stream_);
  return is_wanted.device;
}

// The host goes on from these columns as from a whole head. NMS leaves boxes that have been through it as they are.
Tensor Processor::choose_columns(const Tensor& output, const HeadLayout& head, const Selection& selection) {
  const auto rows = static_cast<std::uint32_t>(output.shape()[0]);
  const auto anchors = static_cast<std::uint32_t>(output.shape()[1]);
  const float* values = output.elements<const float>().data();
  // Rotated boxes are compared in doubles, with logarithms that a GPU rounds in its own way. A class's own
  // threshold comes before NMS, and only the host has it.
  const bool suppresses = head.layout == Layout::raw && head.task != Task::obb && selection.class_conf.empty();
  const auto most =
      static_cast<std::uint32_t>(suppresses ? std::min<std::size_t>(selection.max_det + 1, anchors) : anchors);

  auto* lists = scratch_.reserve<Found>(2 * std::size_t{anchors});
  auto* counts = down_.device.reserve<std::uint32_t>(2);
  const FoundList found{lists, counts};
  const FoundList sorted{lists + anchors, counts};
  const FoundList kept{lists, counts + 1};
  auto* columns = columns_.reserve<float>(std::size_t{rows} * most);
  auto* count = down_.host.reserve<std::uint32_t>(1);

  stream_.clear(found.count, sizeof *found.count);
  stream_.launch(Scan{.head = values,
                      .anchors = anchors,
                      .classes = head.classes,
                      .conf = selection.conf,
                      .is_for_nms = suppresses,
                      .has_corners = head.exported.has_value(),
                      .agnostic = selection.agnostic,
                      .is_wanted = wanted_labels(head, selection),
                      .found = found},
                 anchors);
  stream_.launch(Rank{found, suppresses, sorted.items}, anchors);
  if (suppresses) stream_.launch(Suppress{sorted, selection.iou, most, kept}, Launcher::kBlock);
  stream_.launch(Gather{values, rows, anchors, suppresses ? kept : sorted, columns, count}, std::size_t{rows} * most);
  stream_.wait();
  return {ElementType::float32, {rows, *count}, columns};
}

}  // namespace tercel::cuda
