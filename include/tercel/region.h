#pragma once

#include "tercel/api.h"
#include "tercel/geometry.h"
#include "tercel/result.h"

namespace tercel {

/// A part of a picture for a model to look at. It converts implicitly from all that it can be.
class TERCEL_API Region {
 public:
  Region(const Box& box);
  Region(const RotatedBox& box);
  Region(const Quad& corners) : corners_(corners) {}
  /// Its corners, its rotated box or its box, whichever it has first.
  Region(const Detection& detection);

  const Quad& corners() const { return corners_; }
  bool is_upright() const;

 private:
  Quad corners_;
};

}  // namespace tercel
