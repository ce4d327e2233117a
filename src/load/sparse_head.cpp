#include "load/sparse_head.h"

#include "base/error.h"
#include "graph/edit.h"
#include "graph/flow.h"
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

/// The graph from this value to the first output, if that needs nothing else of the picture.
std::optional<GraphModel> tail_from(GraphModel model, const std::string& value, const Type& type) {
  const std::string picture = model.graph.required_inputs().front()->name;
  std::erase_if(model.graph.nodes, [&](const Node& node) { return std::ranges::count(node.outputs, value) > 0; });
  Dims shape = *type.shape;
  for (const std::size_t axis : {0, 2}) {
    if (!shape[axis].constant()) shape[axis] = Dim::symbol(axis == 0 ? "batch" : "anchors");
  }
  model.graph.inputs.push_back({value, Type::tensor(type.element, shape)});
  model.graph.outputs.resize(1);
  model.graph.annotations.clear();
  model.metadata.clear();
  prune(model.graph);
  const auto reads_picture = [&](const Node& node) { return std::ranges::count(reads_of(node), picture) > 0; };
  if (std::ranges::any_of(model.graph.nodes, reads_picture)) return std::nullopt;
  std::erase_if(model.graph.inputs, [&](const ValueInfo& input) { return input.name == picture; });
  return model;
}

/// NMS keeps a box or not by the better ones alone, so it can do without the anchors that do not pass `conf`.
SparseModel split_before_nms(GraphModel& model, const Inference& inference, const Metadata& metadata) {
  const ValueTypes& types = inference.types.at(&model.graph);
  const auto is_raw_head = [&](const Node& node) {
    if (!node.is("Concat") || node.integer("axis", 0) != 1) return false;
    const std::optional<Dims>& shape = types.at(node.outputs.front()).shape;
    return shape && shape->size() == 3 && (*shape)[1].constant() > 4;
  };
  constexpr int kMostTries = 8;  // A head joins its boxes with its scores, and then those with its extras.
  int tries = 0;
  for (auto node = model.graph.nodes.rbegin(); node != model.graph.nodes.rend() && tries < kMostTries; ++node) {
    if (!is_raw_head(*node)) continue;
    ++tries;
    const std::string& raw = node->outputs.front();
    std::optional<GraphModel> tail = tail_from(model, raw, types.at(raw));
    if (!tail) continue;
    const std::string rows = std::exchange(model.graph.outputs.front().name, raw);
    try {
      SplitModel split = split_head(model, inference);
      HeadLayout layout = layout_of(split.head, metadata, std::nullopt);
      layout.layout = Layout::final_rows;
      return {std::move(split), layout, std::move(tail)};
    } catch (const Error&) {
      model.graph.outputs.front().name = rows;  // It lies inside the NMS.
    }
  }
  fail(ErrorKind::model, "its graph does the NMS, and that reads more than a head which Tercel can follow");
}

/// An anchor's score is at most its objectness, so that alone has to be computed everywhere.
SparseModel split_by_objectness(GraphModel& model, const Inference& inference, const Metadata& metadata) {
  std::string& output = model.graph.outputs.front().name;
  const Node* last = Flow(model.graph).source(output);
  if (last == nullptr || !last->is("Transpose") || last->integers("perm", {}) != Index{0, 2, 1})
    fail(ErrorKind::model, "its rows are not made from a column for each anchor");
  output = last->inputs.front();
  SplitModel split = split_head(model, inference);

  const auto extras = static_cast<int>(split.head.prototype_channels);
  const HeadLayout layout{.task = extras > 0 ? Task::segment : Task::detect,
                          .layout = Layout::yolov5,
                          .classes = static_cast<int>(split.head.decoder.rows.size()) - 5 - extras,
                          .extras = extras,
                          .prototype_output = extras > 0 ? std::optional<std::size_t>(1) : std::nullopt,
                          .arithmetic = metadata.resampling.arithmetic,
                          .thresholds = kObjectnessThresholds};
  if (layout.classes < 1 || metadata.task.value_or(layout.task) != layout.task ||
      (!metadata.names.empty() && std::ssize(metadata.names) != layout.classes))
    fail(ErrorKind::model, "its metadata does not describe the head that its graph has");
  return {std::move(split), layout};
}

}  // namespace

Attempt<SparseModel> make_sparse(const ModelFile& file, const Metadata& metadata) {
  if (metadata.task && (!finds_objects(*metadata.task) || metadata.task == Task::ocr))
    return {.reason = fmt::format("its task is {}", to_string(*metadata.task))};
  if (metadata.box_origin == BoxOrigin::queries) return {.reason = "its boxes come from queries, and not from anchors"};
  if (metadata.holds_nms && (metadata.layout || metadata.may_normalise)) return {.reason = "its graph does the NMS"};
  return attempt(file, [&] {
    GraphModel model = *file.graph;
    const Inference inference = infer_on_stride(model, metadata.stride.value_or(Recipe().stride));
    if (metadata.holds_nms) return split_before_nms(model, inference, metadata);
    if (metadata.box_origin == BoxOrigin::anchors_with_objectness)
      return split_by_objectness(model, inference, metadata);
    const std::optional<BestPairs> pairs = metadata.layout ? std::nullopt : strip_best_pairs(model, inference);
    SplitModel split = split_head(model, inference);
    const HeadLayout layout = metadata.layout ? *metadata.layout : layout_of(split.head, metadata, pairs);
    if (std::cmp_not_equal(split.head.classes, layout.classes))
      fail(ErrorKind::model, "its scores are not those of its classes");
    return SparseModel{std::move(split), layout};
  });
}

}  // namespace tercel
