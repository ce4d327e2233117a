#include "sinks/render/canvas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "geometry/opencv_view.h"
#include "geometry/shapes.h"
#include "sinks/render/draw.h"
#include "sinks/render/lettering.h"
#include "sinks/render/pixel_maps.h"
#include "sinks/render/skeleton.h"

namespace tercel {
namespace {

constexpr auto kClassColors = std::to_array<Color>({
    0x042AFF, 0x0BDBEB, 0xF3F3F3, 0x00DFB7, 0x111F68, 0xFF6FDD, 0xFF444F, 0xCCED00, 0x00F344, 0xBD00FF,
    0x00B4FF, 0xDD00BA, 0x00FFFF, 0x26C000, 0x01FFB3, 0x7D24FF, 0x7B0068, 0xFF1B6C, 0xFC6D2F, 0xA2FF0B,
});
constexpr Color kLightInk = 0xFFFFFF;
constexpr Color kDarkInk = 0x111F68;
constexpr float kKeypointThreshold = 0.25F;
constexpr int kFractionBits = 3;

Color color_of(BodyPart part) {
  return std::to_array<Color>({0x00FF00, 0x0080FF, 0xFF33FF, 0xFF9933}).at(static_cast<std::size_t>(part));
}

Color joint_color(std::size_t index) {
  if (index < 5) return color_of(BodyPart::head);
  return color_of(index < 11 ? BodyPart::arms : BodyPart::legs);
}

cv::Scalar to_scalar(Color color) { return CV_RGB(color >> 16U, color >> 8U & 0xFFU, color & 0xFFU); }

Color ink_on(Color background) {
  const cv::Scalar bgr = to_scalar(background);
  const double luma = 0.114 * bgr[0] + 0.587 * bgr[1] + 0.299 * bgr[2];
  return luma > 150 ? kDarkInk : kLightInk;
}

/// OpenCV's coordinates are of pixel centres, in fixed point.
cv::Point to_fixed(Point point) {
  constexpr double kFarthest = 1 << 24;
  const auto fixed = [&](double edge) {
    return cvRound(std::clamp(edge - 0.5, -kFarthest, kFarthest) * (1 << kFractionBits));
  };
  return {fixed(point.x), fixed(point.y)};
}

std::vector<cv::Point> to_ring(std::span<const Point> corners) {
  std::vector<cv::Point> ring(corners.size());
  std::ranges::transform(corners, ring.begin(), to_fixed);
  return ring;
}

}  // namespace

Color class_color(std::size_t label) { return kClassColors[label % kClassColors.size()]; }

Canvas::Canvas(std::uint8_t* pixels, Size size, std::ptrdiff_t row_stride, DrawOptions options)
    : pixels_(pixels),
      size_(size),
      row_stride_(row_stride),
      options_(std::move(options)),
      line_(options_.line_width.value_or(std::max(round_half_even((size.width + size.height) * 0.0015), 2))) {
  in_range("line_width", options_.line_width.value_or(1), {1, kWidestLine});
  in_range("font_size", options_.font_size.value_or(1), {1, kLargestMark});
  in_range("kpt_radius", options_.keypoint_radius.value_or(0), {0, kLargestMark});
}

auto Canvas::matrix() const {
  return cv::Mat(size_.height, size_.width, CV_8UC3, pixels_, static_cast<std::size_t>(row_stride_));
}

void Canvas::outline(std::span<const Point> corners, Color color) {
  cv::polylines(matrix(), to_ring(corners), true, to_scalar(color), line_, cv::LINE_AA, kFractionBits);
}

// Filled bars keep an upright box's edges sharp.
void Canvas::frame(const Box& box, Color color) {
  const int thick = line_ | 1;  // Odd, as OpenCV's lines are, so that it is centred on a pixel.
  const Rect edges = round_to_rect(clamp(box, size_));
  const cv::Rect outer(edges.x - thick / 2, edges.y - thick / 2, edges.width + thick, edges.height + thick);
  for (const cv::Rect bar :
       {cv::Rect(outer.x, outer.y, outer.width, thick), cv::Rect(outer.x, outer.br().y - thick, outer.width, thick),
        cv::Rect(outer.x, outer.y, thick, outer.height),
        cv::Rect(outer.br().x - thick, outer.y, thick, outer.height)}) {
    cv::rectangle(matrix(), bar, to_scalar(color), cv::FILLED);
  }
}

void Canvas::arrow(Point from, Point to, Color color) {
  constexpr double kShareOfTip = 0.35;
  cv::arrowedLine(matrix(), to_fixed(from), to_fixed(to), to_scalar(color), line_, cv::LINE_AA, kFractionBits,
                  kShareOfTip);
}

void Canvas::fill(std::span<const Point> corners, Color color, unsigned opacity) {
  const Rect block = pixels_within(bounds(corners), size_);
  if (block.empty()) return;
  Polygon moved(corners.begin(), corners.end());
  for (Point& corner : moved) corner = {corner.x - block.x, corner.y - block.y};
  cv::Mat1b inside = cv::Mat1b::zeros(block.height, block.width);
  cv::fillPoly(inside, std::vector{to_ring(moved)}, 1, cv::LINE_8, kFractionBits);
  for (int y = 0; y < block.height; ++y) {
    for (int x = 0; x < block.width; ++x) {
      if (inside(y, x) != 0) blend(block.x + x, block.y + y, color, opacity);
    }
  }
}

void Canvas::pose(std::span<const Keypoint> keypoints) {
  // One that was clamped onto the border is not where it was predicted.
  const auto is_shown = [&](const Keypoint& keypoint) {
    const auto [x, y] = keypoint.position;
    return keypoint.confidence.value_or(1) >= kKeypointThreshold && x > 0 && y > 0 && x < size_.width &&
           y < size_.height;
  };
  const bool is_person = keypoints.size() == kPersonKeypoints;
  for (const Limb& limb : kLimbs) {
    if (!options_.limbs || !is_person || !is_shown(keypoints[limb.from]) || !is_shown(keypoints[limb.to])) continue;
    cv::line(matrix(), to_fixed(keypoints[limb.from].position), to_fixed(keypoints[limb.to].position),
             to_scalar(color_of(limb.part)), (line_ + 1) / 2, cv::LINE_AA, kFractionBits);
  }
  for (std::size_t i = 0; i < keypoints.size(); ++i) {
    if (!is_shown(keypoints[i])) continue;
    cv::circle(matrix(), to_fixed(keypoints[i].position), options_.keypoint_radius.value_or(line_ + 2) << kFractionBits,
               to_scalar(is_person ? joint_color(i) : class_color(i)), cv::FILLED, cv::LINE_AA, kFractionBits);
  }
}

void Canvas::label(const std::string& text, Point anchor, Color background, std::optional<int> size) {
  const Image ink = letter(text, size.value_or(font_size()), size_.width, options_.font);
  const Point at = clamp(anchor, size_);
  const int x = std::clamp(round_half_even(at.x) - line_ / 2, 0, std::max(size_.width - ink.width(), 0));
  const int y = round_half_even(at.y);
  plate(ink, x, y >= ink.height() ? y - ink.height() : y, background, 255);
}

void Canvas::transcript(const std::string& text, const Quad& corners, Color background) {
  constexpr double kSmallestFont = 9;
  const double height = std::min(std::hypot(corners[3].x - corners[0].x, corners[3].y - corners[0].y),
                                 std::hypot(corners[1].x - corners[0].x, corners[1].y - corners[0].y));
  label(text, corners[0], background,
        round_half_even(std::min<double>(std::max(0.6 * height, kSmallestFont), font_size())));
}

void Canvas::write(const std::string& text, Point corner, Color background, unsigned opacity) {
  const Point at = clamp(corner, size_);
  plate(letter(text, font_size(), size_.width, options_.font), round_half_even(at.x), round_half_even(at.y), background,
        opacity);
}

void Canvas::panel(std::span<const Line> lines) {
  const int margin = std::min(font_size() / 2, size_.width / 20);
  for (int y = margin; const Line& line : lines) {
    if (y >= size_.height) break;
    const Image ink = letter(line.text, font_size(), size_.width - margin, options_.font);
    plate(ink, margin, y, line.color, line.color == kPanel ? 170 : 255);
    y += ink.height() + line_;
  }
}

void Canvas::tint(const Mask& mask, Color color, unsigned opacity) {
  if (mask.canvas() != size_) fail(ErrorKind::argument, "a mask is for a picture of another size");
  is_tinted_.resize(static_cast<std::size_t>(size_.width) * size_.height);
  const Rect region = mask.region();
  const std::uint8_t* set = mask.pixels().data();
  for (int y = region.y; y < region.bottom(); ++y) {
    std::uint8_t* is_tinted = &is_tinted_[static_cast<std::size_t>(y) * size_.width];
    for (int x = region.x; x < region.right(); ++x) {
      if (*set++ != 0 && std::exchange(is_tinted[x], 1) == 0) blend(x, y, color, opacity);
    }
  }
}

void Canvas::tint(const PixelMap<std::uint16_t>& labels) {
  const Rect shown = intersection({labels.left, labels.top, labels.size.width, labels.size.height}, to_rect(size_));
  for (int y = shown.y; y < shown.bottom(); ++y) {
    for (int x = shown.x; x < shown.right(); ++x) {
      if (labels.at(x, y) != kNoLabel) blend(x, y, class_color(labels.at(x, y)), 128);
    }
  }
}

void Canvas::tint(const PixelMap<float>& depth) {
  const Rect block{depth.left, depth.top, depth.size.width, depth.size.height};
  if (intersection(block, to_rect(size_)) != block)
    fail(ErrorKind::argument, "the depth map is for a picture of another size");
  Image colors = false_colors(depth, true);
  const cv::Mat part = matrix()(cv::Rect(block.x, block.y, block.width, block.height));
  cv::addWeighted(part, 0.3, as_mat(colors), 0.7, 0, part);
}

void Canvas::blend(int x, int y, Color color, unsigned opacity) {
  std::uint8_t* pixel = pixels_ + y * row_stride_ + std::ptrdiff_t{3} * x;
  for (int c = 0; c < 3; ++c, color >>= 8U)
    pixel[c] = static_cast<std::uint8_t>((pixel[c] * (255 - opacity) + (color & 0xFFU) * opacity + 127) / 255);
}

void Canvas::plate(const Image& ink, int left, int top, Color background, unsigned opacity) {
  const Rect shown = intersection({left, top, ink.width(), ink.height()}, to_rect(size_));
  const Color foreground = options_.ink.value_or(ink_on(background));
  for (int y = shown.y; y < shown.bottom(); ++y) {
    for (int x = shown.x; x < shown.right(); ++x) {
      blend(x, y, background, opacity);
      blend(x, y, foreground, ink.row(y - top)[x - left]);
    }
  }
}

}  // namespace tercel
