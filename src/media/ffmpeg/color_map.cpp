#include "media/ffmpeg/color_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <mutex>

#include "media/ffmpeg/gamut.h"

extern "C" {
#include <libavutil/hdr_dynamic_metadata.h>
#include <libavutil/mastering_display_metadata.h>
#include <libavutil/pixdesc.h>
}

namespace tercel::ffmpeg {
namespace {

constexpr double kReferenceWhite = 203;  // ITU-R BT.2408, in cd/m².
constexpr double kHlgWhite = 1000;
constexpr double kPqWhite = 10'000;

constexpr unsigned kSide = 65;  // Of the lattice, in nodes.

// A node holds Y, Cb and Cr in one word, each with room above it for its weight, so that one product weighs all three.
constexpr unsigned kValueBits = 13;
constexpr unsigned kWeightBits = 8;
constexpr unsigned kLaneBits = kValueBits + kWeightBits;

bool is_hdr(AVColorTransferCharacteristic transfer) {
  return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

/// Those of television before BT.2020 are so alike that they are shown as they are.
bool is_ordinary(AVColorPrimaries primaries) { return primaries <= AVCOL_PRI_SMPTE240M; }

template <class Data>
const Data* side_data(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* found = av_frame_get_side_data(&frame, type);
  return found != nullptr ? reinterpret_cast<const Data*>(found->data) : nullptr;
}

bool states_its_scenes_peak(const AVFrame& frame) {
  const auto* scene = side_data<AVDynamicHDRPlus>(frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS);
  if (scene == nullptr || scene->num_windows == 0 || scene->application_version > 1) return false;
  const AVHDRPlusColorTransformParams& window = scene->params[0];
  return std::ranges::any_of(window.maxscl, [](AVRational peak) { return peak.num > 0; }) ||
         std::ranges::any_of(window.distribution_maxrgb, [](const auto& level) { return level.percentile.num > 0; });
}

/// A display whose light, in cd/m², is a function of each channel's signal alone.
class Curve {
 public:
  explicit Curve(const ColorSpace& space) : transfer_(space.transfer), exponent_(exponent_of(space.transfer)) {
    // BT.1886 lifts the signal to reach the display's black, and the others add that black to the light.
    if (exponent_ == kBt1886 && transfer_ != AVCOL_TRC_IEC61966_2_1) {
      lift_ = std::pow(space.black / space.white, 1 / kBt1886);
    } else {
      floor_ = space.black;
    }
    range_ = space.white - floor_;
  }

  double light(double signal) const {
    if (transfer_ != AVCOL_TRC_IEC61966_2_1) return floor_ + range_ * std::pow(std::lerp(lift_, 1, signal), exponent_);
    return floor_ + range_ * (signal < 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4));
  }

  double signal(double light) const {
    const double share = std::clamp((light - floor_) / range_, 0.0, 1.0);
    if (transfer_ != AVCOL_TRC_IEC61966_2_1) return (std::pow(share, 1 / exponent_) - lift_) / (1 - lift_);
    return share < 0.0031308 ? 12.92 * share : 1.055 * std::pow(share, 1 / 2.4) - 0.055;
  }

 private:
  static constexpr double kBt1886 = 2.4;

  static double exponent_of(AVColorTransferCharacteristic transfer) {
    if (transfer == AVCOL_TRC_LINEAR) return 1;
    if (transfer == AVCOL_TRC_GAMMA22) return 2.2;
    if (transfer == AVCOL_TRC_SMPTE428) return 2.6;
    return transfer == AVCOL_TRC_GAMMA28 ? 2.8 : kBt1886;
  }

  AVColorTransferCharacteristic transfer_;
  double exponent_;
  double lift_ = 0;
  double floor_ = 0;
  double range_ = 0;
};

/// From signals to light in cd/m², for the points of the lattice. HLG follows ITU-R BT.2100.
class SourceLight {
 public:
  explicit SourceLight(const ColorSpace& space) : white_(space.white) {
    if (space.transfer == AVCOL_TRC_ARIB_STD_B67)
      hlg_gamma_ = std::max(1.2 + 0.42 * std::log10(white_ / kHlgWhite), 1.0);
    const Curve curve(space);
    for (unsigned step = 0; step < kSide; ++step) {
      const double signal = static_cast<double>(step) / (kSide - 1);
      if (hlg_gamma_) {
        const double lift = std::sqrt(3 * std::pow(space.black / white_, 1 / *hlg_gamma_));
        channel_[step] = hlg_scene_light(std::lerp(lift, 1, signal));
      } else {
        channel_[step] = space.transfer == AVCOL_TRC_SMPTE2084 ? pq_light(signal) : curve.light(signal);
      }
    }
  }

  Triple at(unsigned red, unsigned green, unsigned blue) const {
    Triple light{channel_[red], channel_[green], channel_[blue]};
    if (!hlg_gamma_) return light;
    const double luminance = 0.2627 * light[0] + 0.6780 * light[1] + 0.0593 * light[2];
    const double gain = white_ * std::pow(luminance, *hlg_gamma_ - 1);
    for (double& channel : light) channel *= gain;
    return light;
  }

 private:
  static double hlg_scene_light(double signal) {
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  }

  double white_;
  std::optional<double> hlg_gamma_;
  std::array<double, kSide> channel_{};
};

ColorSpace ordinary_display_for(const ColorSpace& source) {
  ColorSpace display = is_hdr(source.transfer) ? ColorSpace{.white = kReferenceWhite} : source;
  display.primaries = is_ordinary(source.primaries) ? source.primaries : AVCOL_PRI_BT709;
  return display;
}

std::uint64_t to_node(double red, double green, double blue) {
  const auto lane = [](double value) {
    return std::min<std::uint64_t>(std::lround(std::max(value, 0.0) * (1U << kValueBits)), (1U << kValueBits) - 1);
  };
  const double luma = 0.299 * red + 0.587 * green + 0.114 * blue;
  return lane(luma) | lane(0.5 + (blue - luma) / 1.772) << kLaneBits |
         lane(0.5 + (red - luma) / 1.402) << 2 * kLaneBits;
}

constexpr int kGreenStep = kSide;
constexpr int kBlueStep = kSide * kSide;
constexpr int kDiagonal = 1 + kGreenStep + kBlueStep;
constexpr int kWhole = 1 << kWeightBits;

/// For a run of pixels, the tetrahedron that holds each. Its corners are a path from a cell's darkest node to its
/// brightest, along the axes in the order of the pixel's distance along each.
struct Tetrahedra {
  static constexpr std::size_t kRun = 256;

  std::array<int, kRun> darkest;
  std::array<int, kRun> second;
  std::array<int, kRun> third;
  std::array<int, kRun> far;  // The three distances, sorted, where a cell's side is kWhole.
  std::array<int, kRun> middle;
  std::array<int, kRun> near;

  /// Free of branches, so that the compiler makes vectors of it.
  void find(const float* reds, const float* greens, const float* blues, std::size_t count) {
    constexpr int kEnd = (kSide - 1) * kWhole;
    const auto place = [](float signal) { return std::clamp(static_cast<int>(signal * kEnd), 0, kEnd - 1); };
    for (std::size_t i = 0; i < count; ++i) {
      const int red = place(reds[i]);
      const int green = place(greens[i]);
      const int blue = place(blues[i]);
      const int r = red & (kWhole - 1);
      const int g = green & (kWhole - 1);
      const int b = blue & (kWhole - 1);
      const int most = std::max({r, g, b});
      const int least = std::min({r, g, b});
      const auto step_of = [&](int distance) {
        const int otherwise = distance == g ? kGreenStep : kBlueStep;
        return distance == r ? 1 : otherwise;
      };
      darkest[i] = (red >> kWeightBits) + (green >> kWeightBits) * kGreenStep + (blue >> kWeightBits) * kBlueStep;
      second[i] = darkest[i] + step_of(most);  // Where distances tie, the corner in doubt has no weight.
      third[i] = darkest[i] + kDiagonal - step_of(least);
      far[i] = most;
      middle[i] = r + g + b - most - least;
      near[i] = least;
    }
  }

  std::uint64_t interpolate(const std::uint64_t* nodes, std::size_t i) const {
    return (kWhole - far[i]) * nodes[darkest[i]] + (far[i] - middle[i]) * nodes[second[i]] +
           (middle[i] - near[i]) * nodes[third[i]] + near[i] * nodes[darkest[i] + kDiagonal];
  }
};

}  // namespace

std::optional<ColorSpace> ColorSpace::needing_a_map(const AVFrame& frame) {
  const bool has_primaries = av_csp_primaries_desc_from_id(frame.color_primaries) != nullptr;
  ColorSpace space{has_primaries ? frame.color_primaries : AVCOL_PRI_BT709, frame.color_trc};
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const bool is_gray = layout.nb_components < 3 && (layout.flags & AV_PIX_FMT_FLAG_PAL) == 0;
  if (is_gray || (is_ordinary(space.primaries) && !is_hdr(space.transfer))) return std::nullopt;

  const bool is_pq = space.transfer == AVCOL_TRC_SMPTE2084;
  const double hdr_white = is_pq ? kPqWhite : kHlgWhite;
  space.white = is_hdr(space.transfer) ? hdr_white : kReferenceWhite;
  const auto* display = side_data<AVMasteringDisplayMetadata>(frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
  if (display != nullptr && display->has_luminance != 0) {
    constexpr double kLeastContrast = 12;  // Below which HLG is not defined. Some encoders write zeros.
    const double black = av_q2d(display->min_luminance);
    const double white = av_q2d(display->max_luminance);
    if (black >= 0 && white >= 1 && white > kLeastContrast * black && white <= kPqWhite) {
      space.black = is_pq ? 0 : black;
      space.white = white;
    }
  }
  space.is_graded_by_scene = states_its_scenes_peak(frame);
  return space;
}

std::shared_ptr<const ColorMap> ColorMap::of(const ColorSpace& source) {
  constexpr std::size_t kKept = 16;
  static std::mutex mutex;
  static std::deque<std::shared_ptr<const ColorMap>> kept;
  const std::scoped_lock lock(mutex);
  const auto found = std::ranges::find(kept, source, [](const auto& map) { return map->source_; });
  if (found != kept.end()) return *found;
  if (kept.size() == kKept) kept.pop_front();
  return kept.emplace_back(std::make_shared<const ColorMap>(source));
}

ColorMap::ColorMap(const ColorSpace& source) : source_(source) {
  const ColorSpace display = ordinary_display_for(source);
  const SourceLight source_light(source);
  const Curve display_curve(display);
  const Gamut from(source.primaries, source.black, source.white);
  const Gamut to(display.primaries, display.black, display.white);

  nodes_.reserve(std::size_t{kSide} * kSide * kSide);
  for (unsigned index = 0; index < kSide * kSide * kSide; ++index) {
    Ipt color = from.to_ipt(source_light.at(index % kSide, index / kSide % kSide, index / (kSide * kSide)));
    color = to.with_black_of(from, color);
    if (source.is_graded_by_scene) color.intensity = std::min({color.intensity, from.brightest(), to.brightest()});
    const Triple light = to.to_light(to.clipped(color));
    nodes_.push_back(
        to_node(display_curve.signal(light[0]), display_curve.signal(light[1]), display_curve.signal(light[2])));
  }
}

void ColorMap::apply(Channels& row) const {
  constexpr std::uint64_t kLane = 1U << kLaneBits;
  Tetrahedra tetrahedra{};
  std::array<std::uint64_t, Tetrahedra::kRun> sums{};
  for (std::size_t start = 0; start < row[0].size(); start += Tetrahedra::kRun) {
    const std::size_t count = std::min(Tetrahedra::kRun, row[0].size() - start);
    tetrahedra.find(&row[0][start], &row[1][start], &row[2][start], count);
    for (std::size_t i = 0; i < count; ++i) sums[i] = tetrahedra.interpolate(nodes_.data(), i);
    for (unsigned channel = 0; channel < 3; ++channel) {
      const float zero = channel == 0 ? 0 : 0.5F;
      float* values = &row[channel][start];
      for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<float>(static_cast<int>((sums[i] >> channel * kLaneBits) % kLane)) / kLane - zero;
    }
  }
}

}  // namespace tercel::ffmpeg
