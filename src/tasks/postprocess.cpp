#include "tasks/postprocess.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "tasks/layouts/layouts.h"
#include "tasks/nms.h"
#include "tasks/recognise.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

Candidates read_candidates(const HeadOutput& output, std::size_t anchors, const Selection& selection) {
  const float conf = selection.conf;
  switch (output.head.layout) {
    case Layout::raw: return read_raw(output, conf);
    case Layout::one_to_one: return read_one_to_one(output, anchors, selection);
    case Layout::final_rows: return read_final_rows(output, conf);
    case Layout::detr_rows: return read_detr_rows(output, conf);
    case Layout::detr_queries: return read_detr_queries(output, conf);
    case Layout::yolov5: return read_yolov5(output, conf);
    default: return {};
  }
}

void scale_to_pixels(Candidates& candidates, Size input) {
  candidates.unit = input;
  const auto width = static_cast<float>(input.width);
  const auto height = static_cast<float>(input.height);
  for (Candidate& each : candidates.boxes) {
    each.box = {each.box.x1 * width, each.box.y1 * height, each.box.x2 * width, each.box.y2 * height};
  }
}

/// Leaves the boxes that may be reported, best first.
void rank(Candidates& candidates, const HeadLayout& head, const Selection& selection) {
  std::vector<Candidate>& boxes = candidates.boxes;
  std::erase_if(boxes, [&](const Candidate& candidate) {
    const bool unwanted = selection.classes && std::ranges::count(*selection.classes, candidate.label) == 0;
    const float angle = head.task == Task::obb ? candidates.extras(candidate, 0) : 0;
    const auto label = static_cast<std::size_t>(candidate.label);
    const bool is_weak = label < selection.class_conf.size() && candidate.score <= selection.class_conf[label];
    return unwanted || is_weak || !std::isfinite(candidate.box.area() + angle);
  });
  std::ranges::stable_sort(boxes, std::greater{}, &Candidate::score);
  if (needs_nms(head.layout)) boxes.resize(std::min(boxes.size(), kMostCandidates));
}

/// Returns whether `max_det` cut any.
bool add_detections(Candidates ranked, const HeadValues& values, const HeadLayout& head, const Selection& selection,
                    Result& result) {
  if (needs_nms(head.layout))
    ranked.boxes = head.task == Task::obb ? suppress_rotated(ranked, selection) : suppress(ranked, selection);
  const bool truncated = ranked.boxes.size() > selection.max_det;
  if (truncated) ranked.boxes.resize(selection.max_det);
  if (ranked.boxes.empty()) return false;
  const bool clips = selection.purpose == Purpose::prediction;
  add_boxes(ranked, clips ? head.arithmetic.box_mapping : BoxMapping::exact, clips && !is_detr(head.layout), result);
  if (head.task == Task::obb) add_rotated_boxes(ranked, result);
  if (head.task == Task::pose) add_keypoints(ranked, head.keypoints, clips, result);
  if (head.task == Task::segment) add_masks(ranked, values, head.layout, selection, result);
  return truncated;
}

/// What a loose NMS leaves, less what is all but one of the detections.
void add_suppressed(const Candidates& ranked, const HeadLayout& head, Selection selection, Result& result) {
  constexpr double kSameBox = 0.97;
  selection.iou = 0.95F;
  Result loose{.geometry = result.geometry};
  add_detections(ranked, {}, head, selection, loose);
  for (Detection& found : loose.detections) {
    const auto is_same = [&](const Detection& kept) {
      if (found.rotated && kept.rotated) return prob_iou(Gaussian(*found.rotated), Gaussian(*kept.rotated)) >= kSameBox;
      return iou(found.box, kept.box) >= kSameBox;
    };
    if (std::ranges::none_of(result.detections, is_same)) result.suppressed.push_back(std::move(found));
  }
}

}  // namespace

void postprocess(std::span<const Tensor> outputs, const HeadLayout& head, const Selection& selection, Result& result) {
  check_outputs(outputs, head);
  const Tensor main = outputs[head.main_output].to_float32();
  const std::span<const float> values = main.elements<const float>();
  if (head.task == Task::classify) return add_probabilities(values, head.gives_logits, result);
  if (head.task == Task::embed) return add_embedding(main, result);
  if (head.task == Task::semantic || head.task == Task::depth) {
    const ImageInfo geometry =
        selection.purpose == Purpose::prediction ? result.geometry : ImageInfo(result.geometry.size());
    return head.task == Task::depth ? add_depth_map(main, geometry, result)
                                    : add_semantic_map(main, geometry, head, selection, result);
  }
  if (head.layout == Layout::text_map) return add_text_lines(main, selection, result);
  if (head.layout == Layout::text_steps) return add_text_reading(main, head, selection, result);

  const Tensor prototypes = head.prototype_output ? outputs[*head.prototype_output].to_float32() : Tensor();
  postprocess({main, static_cast<std::size_t>(main.shape()[1]), prototypes}, head, selection, result);
}

void postprocess(const HeadValues& values, const HeadLayout& head, const Selection& selection, Result& result) {
  const Tensor& main = values.main;
  if (main.count() == 0) return;
  const HeadOutput output{head, main.elements<const float>().data(), static_cast<std::size_t>(main.shape()[0]),
                          static_cast<std::size_t>(main.shape()[1]), result.geometry.size()};
  Candidates candidates = read_candidates(output, values.anchors, selection);
  if (selection.purpose != Purpose::prediction && needs_nms(head.layout))
    repeat_for_each_class(candidates, output, selection.conf);
  if (gives_shares(main, head)) scale_to_pixels(candidates, result.geometry.size());
  rank(candidates, head, selection);
  result.truncated = add_detections(candidates, values, head, selection, result);
  if (selection.keep_suppressed && needs_nms(head.layout) && (head.task == Task::detect || head.task == Task::obb))
    add_suppressed(candidates, head, selection, result);
}

}  // namespace tercel
