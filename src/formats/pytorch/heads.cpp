#include "formats/pytorch/heads.h"

#include <array>

#include "base/text.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

HeadTensors classify_head(const Part& m, const HeadInputs& inputs) {
  const Linear linear = read_linear(m["linear"], inputs.maps.front().builder());
  return {{softmax(linear(global_average(m["conv"](join(inputs.maps)))), 1)},
          {Task::classify, Layout::probabilities, static_cast<int>(linear.outputs())}};
}

HeadTensors semantic_head(const Part& m, const HeadInputs& inputs) {
  return {{m["classifier"](inputs.maps.front())},
          {Task::semantic, Layout::class_scores, static_cast<int>(m.integer("nc", 1))}};
}

HeadTensors depth_head(const Part& m, const HeadInputs& inputs) {
  std::size_t level = inputs.maps.size() - 1;
  Expr merged = m["proj"].at(level)(inputs.maps[level]);
  while (level-- > 0) {
    const Expr enlarged = resize_by(merged, 2, 2, "linear", true);
    merged = m["refine"].at(level)(enlarged + m["proj"].at(level)(inputs.maps[level]));
  }
  const Expr log_depth = clip(m["head"](merged), -4, 5);
  const Expr scaled = log_depth * merged.constant(m.tensor("cal_a"));
  return {{op("Exp", {scaled + merged.constant(m.tensor("cal_b"))})}, {Task::depth, Layout::depths, 1}};
}

struct HeadClass {
  Words names;
  Words children;  ///< All that it may have, with those that only training uses.
  HeadTensors (*build)(const Part& m, const HeadInputs& inputs);
};

constexpr Table<HeadClass> kHeads{
    {{"Detect", "v10Detect", "Segment", "Segment26", "Pose", "Pose26", "OBB", "OBB26"},
     {"cv2", "cv3", "cv4", "cv4_kpts", "cv4_sigma", "dfl", "proto", "flow_model", "one2one_cv2", "one2one_cv3",
      "one2one_cv4", "one2one_cv4_kpts", "one2one_cv4_sigma"},
     anchor_head},
    {{"WorldDetect", "YOLOEDetect", "YOLOESegment", "YOLOESegment26"},
     {"cv2", "cv3", "cv4", "cv5", "dfl", "proto", "reprta", "savpe", "one2one_cv2", "one2one_cv3", "one2one_cv4",
      "one2one_cv5"},
     anchor_head},
    {{"RTDETRDecoder"},
     {"input_proj", "decoder", "denoising_class_embed", "tgt_embed", "query_pos_head", "enc_output", "enc_score_head",
      "enc_bbox_head", "dec_score_head", "dec_bbox_head"},
     rtdetr_head},
    {{"Classify"}, {"conv", "pool", "drop", "linear"}, classify_head},
    {{"SemanticSegment"}, {"classifier", "aux_head"}, semantic_head},
    {{"Depth"}, {"proj", "refine", "head"}, depth_head},
};

constexpr Table<HeadClass> kYolov5Heads{
    {{"Detect", "Segment"}, {"m", "proto"}, yolov5_head},
    {{"Classify"}, {"conv", "pool", "drop", "linear"}, classify_head},
};

}  // namespace

HeadTensors import_head(const Part& m, const HeadInputs& inputs) {
  if (m.has("lrpc")) m.refuse("this YOLOE model is prompt-free. Export it to ONNX, and give that file");
  using Heads = std::span<const HeadClass>;
  for (const HeadClass& head : m.is_from(Package::yolov5) ? Heads(kYolov5Heads) : Heads(kHeads)) {
    if (!is_one_of(m.type(), head.names)) continue;
    m.check_children_are_among(head.children);
    return head.build(m, inputs);
  }
  m.refuse("Tercel does not know this module as the head of a model. Export the model to ONNX, and give that file");
}

}  // namespace tercel
