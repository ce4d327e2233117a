#include "media/ffmpeg/gamut.h"

#include <algorithm>
#include <cmath>

namespace tercel::ffmpeg {
namespace {

constexpr double kPqPeak = 10'000;
constexpr double kM1 = 2610.0 / 16384;
constexpr double kM2 = 2523.0 / 32;
constexpr double kC1 = 107.0 / 128;
constexpr double kC2 = 2413.0 / 128;
constexpr double kC3 = 299.0 / 16;

constexpr Triple operator*(const Matrix& matrix, const Triple& column) {
  const auto dot = [&](const Triple& row) { return row[0] * column[0] + row[1] * column[1] + row[2] * column[2]; };
  return {dot(matrix[0]), dot(matrix[1]), dot(matrix[2])};
}

constexpr Matrix transposed(const Matrix& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

constexpr Matrix operator*(const Matrix& left, const Matrix& right) {
  const Matrix columns = transposed(right);
  return transposed({left * columns[0], left * columns[1], left * columns[2]});
}

constexpr Matrix inverse(const Matrix& m) {
  const auto cofactor = [&](int row, int column) {
    const Triple& a = m[(row + 1) % 3];
    const Triple& b = m[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
  };
  const double determinant = m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
  Matrix result{};
  for (int at = 0; at < 9; ++at) result[at % 3][at / 3] = cofactor(at / 3, at % 3) / determinant;
  return result;
}

constexpr Matrix diagonal(const Triple& d) { return {{{d[0], 0, 0}, {0, d[1], 0}, {0, 0, d[2]}}}; }

// From XYZ to the eye's three cones: by Hunt, Pointer and Estévez for D65, and by CAT16 to adapt to another white.
constexpr Matrix kCones{{{0.40024, 0.70760, -0.08081}, {-0.22630, 1.16532, 0.04570}, {0, 0, 0.91822}}};
constexpr Matrix kCat16{
    {{0.401288, 0.650173, -0.051461}, {-0.250268, 1.204414, 0.045854}, {-0.002079, 0.048952, 0.953127}}};
// As in ICtCp, each cone takes 4% of each other one.
constexpr Matrix kCrosstalk{{{0.92, 0.04, 0.04}, {0.04, 0.92, 0.04}, {0.04, 0.04, 0.92}}};
constexpr Matrix kConesToIpt{{{0.4, 0.4, 0.2}, {4.455, -4.851, 0.396}, {0.8056, 0.3572, -1.1628}}};
constexpr Matrix kIptToCones = inverse(kConesToIpt);

Triple xyz_of(const AVCIExy& point) {
  const double x = av_q2d(point.x);
  const double y = av_q2d(point.y);
  return {x, y, 1 - x - y};
}

/// With a luminance of 1.
Triple white_of(AVColorPrimaries primaries) {
  const Triple xyz = xyz_of(av_csp_primaries_desc_from_id(primaries)->wp);
  return {xyz[0] / xyz[1], 1, xyz[2] / xyz[1]};
}

Matrix light_to_cones(AVColorPrimaries primaries) {
  const auto& [red, green, blue] = av_csp_primaries_desc_from_id(primaries)->prim;
  const Matrix corners = transposed({xyz_of(red), xyz_of(green), xyz_of(blue)});
  const Matrix to_xyz = corners * diagonal(inverse(corners) * white_of(primaries));
  const Triple own = kCat16 * white_of(primaries);
  const Triple d65 = kCat16 * white_of(AVCOL_PRI_BT709);
  const Matrix adaptation = inverse(kCat16) * diagonal({d65[0] / own[0], d65[1] / own[1], d65[2] / own[2]}) * kCat16;
  return kCrosstalk * kCones * adaptation * to_xyz;
}

double pq_signal(double light) {
  const double power = std::pow(std::max(light, 0.0) / kPqPeak, kM1);
  return std::pow((kC1 + kC2 * power) / (1 + kC3 * power), kM2);
}

/// `pq_light` by table, since clipping one colour takes dozens.
double quick_pq_light(double signal) {
  constexpr int kSteps = 4096;
  static const auto table = [] {
    std::array<double, kSteps + 2> lights{};
    for (int step = 0; step < kSteps + 2; ++step) lights[step] = pq_light(static_cast<double>(step) / kSteps);
    return lights;
  }();
  const double place = std::clamp(signal, 0.0, 1.0) * kSteps;
  const int below = static_cast<int>(place);
  return table[below] + (place - below) * (table[below + 1] - table[below]);
}

Triple cone_signals(const Ipt& color) { return kIptToCones * Triple{color.intensity, color.protan, color.tritan}; }

Triple cone_lights(const Triple& signals) {
  return {quick_pq_light(signals[0]), quick_pq_light(signals[1]), quick_pq_light(signals[2])};
}

double hue_of(const Ipt& color) { return std::atan2(color.tritan, color.protan); }
double chroma_of(const Ipt& color) { return std::sqrt(color.protan * color.protan + color.tritan * color.tritan); }

}  // namespace

double pq_light(double signal) {
  const double power = std::pow(signal, 1 / kM2);
  return kPqPeak * std::pow(std::max(power - kC1, 0.0) / (kC2 - kC3 * power), 1 / kM1);
}

Gamut::Gamut(AVColorPrimaries primaries, double black, double white)
    : to_cones_(light_to_cones(primaries)),
      from_cones_(inverse(to_cones_)),
      black_(black),
      white_(white),
      darkest_(pq_signal(black)),
      brightest_(pq_signal(white)) {
  // The cusps lie on the six edges of the RGB cube on which one channel is full and another is off.
  constexpr int kSteps = 256;
  for (int edge = 0; edge < 6; ++edge) {
    for (int step = 0; step <= kSteps; ++step) {
      const double signal = static_cast<double>(step) / kSteps;
      Triple light{black, black, black};
      light[edge / 2] = white;
      light[(edge / 2 + 1 + edge % 2) % 3] = std::lerp(black, white, signal * signal);
      const Ipt color = to_ipt(light);
      cusps_.push_back({hue_of(color), color.intensity, chroma_of(color)});
    }
  }
  std::ranges::sort(cusps_, {}, &Cusp::hue);
}

Ipt Gamut::to_ipt(const Triple& light) const {
  const Triple cones = to_cones_ * light;
  const Triple ipt = kConesToIpt * Triple{pq_signal(cones[0]), pq_signal(cones[1]), pq_signal(cones[2])};
  return {ipt[0], ipt[1], ipt[2]};
}

Triple Gamut::to_light(const Ipt& color) const { return from_cones_ * cone_lights(cone_signals(color)); }

Ipt Gamut::with_black_of(const Gamut& source, const Ipt& color) const {
  const double stretch = (1 - darkest_ / brightest_) / (1 - source.darkest_ / source.brightest_);
  const double intensity = darkest_ + stretch * (color.intensity - source.darkest_);
  if (intensity <= darkest_) return {darkest_};
  // A gamut narrows towards black, roughly so, and a colour that is darkened pales with it.
  const auto width = [](double at) { return at * (3 - at) * (3 - at); };
  const double paling = std::min(color.intensity / intensity, width(intensity) / width(color.intensity));
  return {intensity, paling * color.protan, paling * color.tritan};
}

bool Gamut::contains(const Ipt& color) const {
  const Triple signals = cone_signals(color);
  if (std::ranges::min(signals) < darkest_ || std::ranges::max(signals) > brightest_) return false;
  const Triple light = from_cones_ * cone_lights(signals);
  return std::ranges::min(light) >= black_ - 1e-4 && std::ranges::max(light) <= white_ + 1e-2;  // Allows for rounding.
}

Gamut::Cusp Gamut::cusp_at(double hue) const {
  const auto found = std::ranges::lower_bound(cusps_, hue, {}, &Cusp::hue);
  return found == cusps_.end() ? cusps_.front() : *found;
}

// The colour moves along a curve to the grey that is as intense as its hue's cusp, and stops where it enters the gamut.
// A dark or pale colour gives up intensity first, and a bright and vivid one chroma.
Ipt Gamut::clipped(const Ipt& color) const {
  constexpr double kBendAtCusp = 1.8;
  constexpr int kHalvings = 14;
  if (color.intensity <= darkest_) return {darkest_};
  if (contains(color)) return color;

  const Cusp cusp = cusp_at(hue_of(color));
  const double height = (color.intensity - darkest_) / (cusp.intensity - darkest_);
  const double bend = kBendAtCusp * height * height * height * std::min(chroma_of(color) / cusp.chroma, 1.0);
  const auto along = [&](double share) {
    const double kept = std::pow(static_cast<float>(share), static_cast<float>(bend));
    return Ipt{cusp.intensity + (color.intensity - cusp.intensity) * kept, share * color.protan, share * color.tritan};
  };
  double share = 0.5;
  double step = 0.25;
  for (int halving = 0; halving < kHalvings; ++halving, step /= 2) share += contains(along(share)) ? step : -step;
  return along(share);
}

}  // namespace tercel::ffmpeg
