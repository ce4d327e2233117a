#pragma once

#include <string_view>

// The keys of `predict` and `track` by what they do, separated by spaces.

namespace tercel {

/// How a model is loaded.
inline constexpr std::string_view kLoadKeys =
    "model task data recipe nms recognizer orientation dictionary line_height device backend dnn speedups quantize "
    "threads performance";

/// How a loaded model gets from a source to its results.
inline constexpr std::string_view kCallKeys =
    "conf iou max_det classes agnostic_nms retina_masks augment embed imgsz rect batch vid_stride stream_buffer "
    "stream_timeout tile tile_overlap characters limit_type thresh box_thresh unclip_ratio use_dilation";

/// These may name a file that a result depends on.
inline constexpr std::string_view kFileKeys = "model recognizer orientation data dictionary tracker";

/// These choose the inputs, the outputs and the machine. Any other key is taken to change the results.
inline constexpr std::string_view kFreeKeys =
    "source cfg jsonl skip_done verbose save save_frames save_txt save_conf save_crop save_mot visualize project name "
    "exist_ok save_dir show show_boxes show_labels show_conf line_width stream_buffer stream_timeout threads "
    "performance device backend dnn speedups";

}  // namespace tercel
