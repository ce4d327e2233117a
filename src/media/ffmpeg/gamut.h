#pragma once

extern "C" {
#include <libavutil/csp.h>
}

#include <array>
#include <vector>

namespace tercel::ffmpeg {

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

/// SMPTE ST 2084, from a signal of 0 to 1 to cd/m².
double pq_light(double signal);

/// A colour in Ebner and Fairchild's IPT, with ST 2084 as its curve. Colours at one angle about the axis of intensity
/// look the same in hue.
struct Ipt {
  double intensity = 0;
  double protan = 0;  ///< From green to red.
  double tritan = 0;  ///< From blue to yellow.
};

/// The colours that a display can show. Light is its red, green and blue, in cd/m².
class Gamut {
 public:
  Gamut(AVColorPrimaries primaries, double black, double white);

  Ipt to_ipt(const Triple& light) const;
  Triple to_light(const Ipt& color) const;
  double brightest() const { return brightest_; }

  /// Stretches intensity so that the black of `source` becomes this display's.
  Ipt with_black_of(const Gamut& source, const Ipt& color) const;

  /// The colour if it can be shown, and otherwise a paler one of its hue that can.
  Ipt clipped(const Ipt& color) const;

 private:
  /// The most colourful that a hue can be.
  struct Cusp {
    double hue;
    double intensity;
    double chroma;
  };

  bool contains(const Ipt& color) const;
  Cusp cusp_at(double hue) const;

  Matrix to_cones_;
  Matrix from_cones_;
  double black_;
  double white_;
  double darkest_;  // These two are intensities.
  double brightest_;
  std::vector<Cusp> cusps_;  // By hue.
};

}  // namespace tercel::ffmpeg
