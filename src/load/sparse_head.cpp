#include "load/sparse_head.h"

#include "base/error.h"
#include "graph/edit.h"
#include "passes/cells.h"
#include "spec/task.h"

namespace tercel {
namespace {

/// Every input that Tercel gives a detector is a multiple of its stride, and only then do its levels line up.
Inference infer_on_stride(GraphModel& model, int stride) {
  Dims shape = picture_input(model.graph);
  const Dims general{CellProduct{.pictures = true}.dim(), shape[1], CellProduct{.factor = stride, .rows = true}.dim(),
                     CellProduct{.factor = stride, .columns = true}.dim()};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].constant().value_or(0) < 1) shape[axis] = general[axis];
  }
  const ValueInfo& input = *model.graph.required_inputs().front();
  InferenceOptions options;
  options.assumed_inputs[input.name] = Type::tensor(input.type.element, shape);
  return infer_shapes(model, options);
}

/// What the split shows of the head, where the metadata agrees and leaves no doubt.
HeadLayout layout_of(const SparseHead& head, const Metadata& metadata, const std::optional<BestPairs>& pairs) {
  HeadLayout layout{Task::detect, Layout::raw, static_cast<int>(head.classes),
                    static_cast<int>(head.decoder.rows.size() - 4 - head.classes)};
  if (head.prototypes) {
    layout.task = Task::segment;
    layout.prototype_output = 1;
  } else if (layout.extras == 1) {
    layout.task = Task::obb;
  } else if (layout.extras > 1) {
    layout.task = Task::pose;
    layout.keypoints = metadata.keypoints.value_or(KeypointShape());
  }
  const bool extras_fit = layout.task == Task::pose
                              ? layout.keypoints.count * layout.keypoints.values == layout.extras
                              : !head.prototypes || std::cmp_equal(head.prototype_channels, layout.extras);
  const bool names_fit = metadata.names.empty() || metadata.names.size() == head.classes;
  if (!extras_fit || !names_fit || metadata.task.value_or(layout.task) != layout.task ||
      (pairs ? pairs->extras != layout.extras : metadata.end2end)) {
    fail(ErrorKind::model, "its metadata does not describe the head that its graph has");
  }
  if (pairs) {
    layout.layout = Layout::one_to_one;
    layout.exported = {static_cast<std::size_t>(pairs->count), pairs->agnostic};
  }
  return layout;
}

}  // namespace

Attempt<SparseModel> make_sparse(const ModelFile& file, const Metadata& metadata) {
  if (metadata.task && (!finds_objects(*metadata.task) || metadata.task == Task::ocr))
    return {.reason = fmt::format("its task is {}", to_string(*metadata.task))};
  if (metadata.box_origin == BoxOrigin::queries) return {.reason = "its boxes come from queries, and not from anchors"};
  if (metadata.holds_nms) return {.reason = "its graph does the NMS"};
  return attempt(file, [&] {
    GraphModel model = *file.graph;
    const Inference inference = infer_on_stride(model, metadata.stride.value_or(Recipe().stride));
    const std::optional<BestPairs> pairs = metadata.layout ? std::nullopt : strip_best_pairs(model, inference);
    SplitModel split = split_head(model, inference);
    const HeadLayout layout = metadata.layout ? *metadata.layout : layout_of(split.head, metadata, pairs);
    if (std::cmp_not_equal(split.head.classes, layout.classes))
      fail(ErrorKind::model, "its scores are not those of its classes");
    return SparseModel{std::move(split), layout};
  });
}

}  // namespace tercel
