#pragma once

#include <optional>

#include "sinks/render/text_forms.h"
#include "tercel/result.h"

namespace tercel {

inline constexpr int kWidestLine = 200;  ///< In pixels.

struct DrawOptions {
  std::optional<int> line_width;  ///< In pixels; it also sets the size of the text. By default it suits the picture.
  bool boxes = true;              ///< Without them there are no labels either.
  bool labels = true;
  bool confidences = true;
  bool masks = true;
  bool probabilities = true;
  bool limbs = true;                   ///< Between a person's keypoints.
  bool by_instance = false;            ///< Each track or detection has a colour of its own, and not that of its class.
  std::optional<int> keypoint_radius;  ///< In pixels, as is the next.
  std::optional<int> font_size;
  std::string font;                   ///< A family to try before the usual one.
  std::optional<std::uint32_t> ink;   ///< Of labels, as 0xRRGGBB. By default it suits their background.
  std::vector<std::uint32_t> colors;  ///< By label, in place of the usual ones.
};

/// A BGR copy of `result.image` with the result drawn on it. Safe from any thread.
Image draw(const Result& result, Names names, const DrawOptions& options);

}  // namespace tercel
