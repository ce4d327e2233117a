#pragma once

namespace tercel {

/// How a text detector's map becomes lines. The defaults are those of PaddleOCR 3, and TextOptions explains the names.
struct TextRules {
  float thresh = 0.3F;
  float box_thresh = 0.6F;
  float unclip_ratio = 1.5F;
  bool use_dilation = false;
  int max_candidates = 1000;  ///< Contours that are looked at.

  // For when a recogniser follows.
  float line_conf = 0;      ///< The usual `conf`.
  bool keeps_size = false;  ///< Pictures are then not shrunk, unless `imgsz` is given.
};

}  // namespace tercel
