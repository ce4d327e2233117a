#pragma once

#include <memory>

#include "base/module.h"
#include "tercel/image_info.h"

namespace tercel::tracking {

class CameraMotion {
 public:
  virtual ~CameraMotion() = default;

  /// The similarity from the frame before to this one. The identity for the first, or where none can be found.
  virtual Transform follow(const Image& frame) = 0;
};

class MotionModule : public Module {
 public:
  virtual std::unique_ptr<CameraMotion> create() const = 0;
};

inline constexpr ModuleName kMotionModule{"motion", "OpenCV's video library"};

}  // namespace tercel::tracking
