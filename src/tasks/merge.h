#pragma once

#include <vector>

#include "tercel/result.h"

namespace tercel {

/// What a model found in one part of a picture, in the coordinates of the whole. So are its masks.
struct View {
  Rect window;
  std::vector<Detection> detections;
};

/// Each object once, best first. Two views have seen the same one if their detections agree within the part of the
/// picture that both show. A view that holds all of it gives its shape, and otherwise its pieces are joined.
std::vector<Detection> merge_views(const std::vector<View>& views, Size picture, bool agnostic);

}  // namespace tercel
