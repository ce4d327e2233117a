#pragma once

#include <span>

#include "spec/candidates.h"
#include "spec/model_info.h"
#include "tercel/result.h"

// What each task puts into a Result whose `geometry` is set, in pixels of the original picture.

namespace tercel {

void add_probabilities(std::span<const float> scores, bool are_logits, Result& result);

/// These take the main output in float32. The maps cover the original of `geometry`.
void add_semantic_map(const Tensor& output, const ImageInfo& geometry, const HeadLayout& head,
                      const Selection& selection, Result& result);
void add_depth_map(const Tensor& depths, const ImageInfo& geometry, Result& result);
void add_text_lines(const Tensor& map, const Selection& selection, Result& result);
void add_text_reading(const Tensor& steps, const HeadLayout& head, const Selection& selection, Result& result);

/// Row by row, along the slant and direction that the lines share. Each must have its `corners`. `quarter_turns` says
/// for each how often it had to be turned anticlockwise to be read, and is empty if none was read.
void put_in_reading_order(std::vector<Detection>& found, std::span<const int> quarter_turns = {});

/// These take the outputs that a call can add to a checkpoint, whatever its task.
void add_embedding(const Tensor& means, Result& result);
void add_feature_maps(std::span<const Tensor> maps, std::span<const Layer> layers, Result& result);

/// Makes a detection of each candidate. The next three add to those.
void add_boxes(const Candidates& chosen, BoxMapping mapping, bool clips, Result& result);
void add_rotated_boxes(const Candidates& chosen, Result& result);
void add_keypoints(const Candidates& chosen, KeypointShape shape, bool clips, Result& result);
/// Of Ultralytics' layouts, it drops the detections whose mask is empty, unless they are to be scored.
void add_masks(const Candidates& chosen, const HeadValues& values, Layout layout, const Selection& selection,
               Result& result);

}  // namespace tercel
