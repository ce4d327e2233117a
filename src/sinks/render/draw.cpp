#include "sinks/render/draw.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "base/pixels.h"
#include "geometry/opencv_view.h"
#include "geometry/shapes.h"
#include "sinks/render/lettering.h"
#include "sinks/render/pixel_maps.h"

namespace tercel {
namespace {

using Color = std::uint32_t;  // 0xRRGGBB.

// The colours that Ultralytics' users know their classes by.
constexpr auto kClassColors = std::to_array<Color>({
    0x042AFF, 0x0BDBEB, 0xF3F3F3, 0x00DFB7, 0x111F68, 0xFF6FDD, 0xFF444F, 0xCCED00, 0x00F344, 0xBD00FF,
    0x00B4FF, 0xDD00BA, 0x00FFFF, 0x26C000, 0x01FFB3, 0x7D24FF, 0x7B0068, 0xFF1B6C, 0xFC6D2F, 0xA2FF0B,
});
constexpr Color kLightInk = 0xFFFFFF;
constexpr Color kDarkInk = 0x111F68;
constexpr Color kPanel = 0x303030;
constexpr Color kHead = 0x00FF00;
constexpr Color kArms = 0x0080FF;
constexpr Color kTrunk = 0xFF33FF;
constexpr Color kLegs = 0xFF9933;

struct Limb {
  std::size_t from;
  std::size_t to;
  Color color;
};

// COCO's person: nose, then left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle.
constexpr std::size_t kPersonKeypoints = 17;
constexpr auto kLimbs = std::to_array<Limb>({
    {0, 1, kHead},   {0, 2, kHead},   {1, 2, kHead},   {1, 3, kHead},   {2, 4, kHead},
    {3, 5, kHead},   {4, 6, kHead},   {5, 6, kArms},   {5, 7, kArms},   {6, 8, kArms},
    {7, 9, kArms},   {8, 10, kArms},  {5, 11, kTrunk}, {6, 12, kTrunk}, {11, 12, kTrunk},
    {11, 13, kLegs}, {12, 14, kLegs}, {13, 15, kLegs}, {14, 16, kLegs},
});
constexpr float kKeypointThreshold = 0.25F;

Color class_color(std::size_t label) { return kClassColors[label % kClassColors.size()]; }

Color joint_color(std::size_t index) {
  if (index < 5) return kHead;
  return index < 11 ? kArms : kLegs;
}

cv::Scalar to_scalar(Color color) { return CV_RGB(color >> 16U, color >> 8U & 0xFFU, color & 0xFFU); }

Color ink_on(Color background) {
  const cv::Scalar bgr = to_scalar(background);
  const double luma = 0.114 * bgr[0] + 0.587 * bgr[1] + 0.299 * bgr[2];
  return luma > 150 ? kDarkInk : kLightInk;
}

class Canvas {
 public:
  Canvas(const Image& picture, const DrawOptions& options)
      : options_(options),
        image_(copy_as_bgr(picture)),
        mat_(as_mat(image_)),
        line_(options.line_width.value_or(std::max(round_half_even((image_.width() + image_.height()) * 0.0015), 2))) {}

  const Image& image() const { return image_; }

  void outline(std::span<const Point> corners, Color color) {
    std::vector<cv::Point> ring(corners.size());
    std::ranges::transform(corners, ring.begin(), to_fixed);
    cv::polylines(mat_, ring, true, to_scalar(color), line_, cv::LINE_AA, kFractionBits);
  }

  /// Filled bars keep an upright box's edges sharp.
  void frame(const Box& box, Color color) {
    const int thick = line_ | 1;  // Odd, as OpenCV's lines are, so that it is centred on a pixel.
    const Rect edges = round_to_rect(clamp(box, image_.size()));
    const cv::Rect outer(edges.x - thick / 2, edges.y - thick / 2, edges.width + thick, edges.height + thick);
    for (const cv::Rect bar :
         {cv::Rect(outer.x, outer.y, outer.width, thick), cv::Rect(outer.x, outer.br().y - thick, outer.width, thick),
          cv::Rect(outer.x, outer.y, thick, outer.height),
          cv::Rect(outer.br().x - thick, outer.y, thick, outer.height)}) {
      cv::rectangle(mat_, bar, to_scalar(color), cv::FILLED);
    }
  }

  /// Stands on `anchor`, or hangs from it where the picture's top is too near.
  void label(const std::string& text, Point anchor, Color background, std::optional<int> size = std::nullopt) {
    const Image ink = letter(text, size.value_or(font_size()), image_.width(), options_.font);
    const Point at = clamp(anchor, image_.size());
    const int x = std::clamp(round_half_even(at.x) - line_ / 2, 0, std::max(image_.width() - ink.width(), 0));
    const int y = round_half_even(at.y);
    plate(ink, x, y >= ink.height() ? y - ink.height() : y, background, 255);
  }

  /// A line's text, above its box and no taller, so that those of a page stay apart.
  void transcript(const std::string& text, const Quad& corners, Color background) {
    constexpr double kSmallestFont = 9;
    const double height = std::min(std::hypot(corners[3].x - corners[0].x, corners[3].y - corners[0].y),
                                   std::hypot(corners[1].x - corners[0].x, corners[1].y - corners[0].y));
    label(text, corners[0], background,
          round_half_even(std::min<double>(std::max(0.6 * height, kSmallestFont), font_size())));
  }

  struct Line {
    std::string text;
    Color color = kPanel;
  };

  /// A list in the top-left corner.
  void panel(std::span<const Line> lines) {
    const int margin = std::min(font_size() / 2, image_.width() / 20);
    for (int y = margin; const Line& line : lines) {
      const Image ink = letter(line.text, font_size(), image_.width() - margin, options_.font);
      plate(ink, margin, y, line.color, line.color == kPanel ? 170 : 255);
      y += ink.height() + line_;
    }
  }

  /// A pixel takes only the first tint, so that the picture shows through where masks overlap.
  void tint(const Mask& mask, Color color) {
    if (tinted_.empty()) tinted_ = cv::Mat1b::zeros(mat_.size());
    const Rect region = mask.region();
    const std::uint8_t* set = mask.pixels().data();
    for (int y = region.y; y < region.bottom(); ++y) {
      for (int x = region.x; x < region.right(); ++x) {
        if (*set++ != 0 && std::exchange(tinted_(y, x), 1) == 0) blend(x, y, color, 128);
      }
    }
  }

  void tint(const PixelMap<std::uint16_t>& labels) {
    for (int y = 0; y < labels.size.height; ++y) {
      for (int x = 0; x < labels.size.width; ++x) {
        if (labels.at(x, y) != kNoLabel) blend(x, y, class_color(labels.at(x, y)), 128);
      }
    }
  }

  /// Red is near, and blue is far.
  void tint(const PixelMap<float>& depth) {
    Image colors = false_colors(depth, true);
    cv::addWeighted(mat_, 0.3, as_mat(colors), 0.7, 0, mat_);
  }

  void pose(std::span<const Keypoint> keypoints) {
    // One that was clamped onto the border is not where it was predicted.
    const auto is_shown = [&](const Keypoint& keypoint) {
      const auto [x, y] = keypoint.position;
      return keypoint.confidence.value_or(1) >= kKeypointThreshold && x > 0 && y > 0 && x < image_.width() &&
             y < image_.height();
    };
    const bool is_person = keypoints.size() == kPersonKeypoints;
    for (const Limb& limb : kLimbs) {
      if (!options_.limbs || !is_person || !is_shown(keypoints[limb.from]) || !is_shown(keypoints[limb.to])) continue;
      cv::line(mat_, to_fixed(keypoints[limb.from].position), to_fixed(keypoints[limb.to].position),
               to_scalar(limb.color), (line_ + 1) / 2, cv::LINE_AA, kFractionBits);
    }
    for (std::size_t i = 0; i < keypoints.size(); ++i) {
      if (!is_shown(keypoints[i])) continue;
      cv::circle(mat_, to_fixed(keypoints[i].position), options_.keypoint_radius.value_or(line_ + 2) << kFractionBits,
                 to_scalar(is_person ? joint_color(i) : class_color(i)), cv::FILLED, cv::LINE_AA, kFractionBits);
    }
  }

 private:
  static constexpr int kFractionBits = 3;

  /// OpenCV's coordinates are of pixel centres, in fixed point.
  static cv::Point to_fixed(Point point) {
    constexpr double kFarthest = 1 << 24;
    const auto fixed = [&](double edge) {
      return cvRound(std::clamp(edge - 0.5, -kFarthest, kFarthest) * (1 << kFractionBits));
    };
    return {fixed(point.x), fixed(point.y)};
  }

  int font_size() const { return options_.font_size.value_or(4 + 6 * line_); }

  /// `opacity` is out of 255.
  void blend(int x, int y, Color color, unsigned opacity) {
    auto& pixel = mat_.at<cv::Vec3b>(y, x);
    for (int c = 0; c < 3; ++c, color >>= 8U) {
      pixel[c] = static_cast<std::uint8_t>((pixel[c] * (255 - opacity) + (color & 0xFFU) * opacity + 127) / 255);
    }
  }

  void plate(const Image& ink, int left, int top, Color background, unsigned opacity) {
    const Rect shown = intersection({left, top, ink.width(), ink.height()}, to_rect(image_.size()));
    const Color foreground = options_.ink.value_or(ink_on(background));
    for (int y = shown.y; y < shown.bottom(); ++y) {
      for (int x = shown.x; x < shown.right(); ++x) {
        blend(x, y, background, opacity);
        blend(x, y, foreground, ink.row(y - top)[x - left]);
      }
    }
  }

  const DrawOptions& options_;
  Image image_;
  cv::Mat mat_;
  cv::Mat1b tinted_;
  int line_;
};

std::string caption(std::string_view name, float score, const DrawOptions& options) {
  return options.confidences ? fmt::format("{} {:.2f}", name, score) : std::string(name);
}

void label(Canvas& canvas, const Detection& detection, Color color, Names names, const DrawOptions& options) {
  if (detection.corners) {
    const std::string text = detection.text.value_or(options.confidences ? fmt::format("{:.2f}", detection.score) : "");
    if (!text.empty()) canvas.transcript(text, *detection.corners, color);
    return;
  }
  const Point anchor = detection.rotated
                           ? std::ranges::min(detection.rotated->corners(), {}, [](Point p) { return p.x + 2 * p.y; })
                           : Point{detection.box.x1, detection.box.y1};
  const std::string id = detection.track_id ? fmt::format("id:{} ", *detection.track_id) : "";
  canvas.label(id + caption(names[detection.label], detection.score, options), anchor, color);
}

/// What is said of the whole picture.
std::vector<Canvas::Line> panel_lines(const Result& result, Names names, const DrawOptions& options) {
  std::vector<Canvas::Line> lines;
  for (const int best : result.top(options.probabilities ? kTopClasses : 0))
    lines.push_back({caption(names[best], result.probabilities[best], options)});
  for (const auto& [large, share] : largest_shares(result.semantic))
    lines.push_back({names[large], class_color(large)});
  if (!result.depth.empty()) lines.push_back({summary(result, names)});
  return lines;
}

}  // namespace

Image draw(const Result& result, Names names, const DrawOptions& options) {
  Canvas canvas(result.image, options);
  const auto color_of = [&](const Detection& detection) {
    if (!options.colors.empty()) return options.colors.at(detection.label);
    return class_color(options.by_instance ? detection.track_id.value_or(&detection - result.detections.data())
                                           : detection.label);
  };
  // Layer by layer, so that no line crosses a label. Within a layer the best detection comes last, on top.
  const auto for_each_detection = [&](auto paint) {
    std::for_each(result.detections.rbegin(), result.detections.rend(),
                  [&](const Detection& detection) { paint(detection, color_of(detection)); });
  };

  canvas.tint(result.semantic);
  if (!result.depth.empty()) canvas.tint(result.depth);
  for (const Detection& detection : result.detections) {
    if (options.masks && detection.mask) canvas.tint(result.original_mask(detection), color_of(detection));
  }
  for_each_detection([&](const Detection& detection, Color color) {
    const std::optional<Quad> corners = four_corners(detection);
    if (options.boxes && corners) canvas.outline(*corners, color);
    if (options.boxes && !corners) canvas.frame(detection.box, color);
    canvas.pose(detection.keypoints);
  });
  if (!options.labels) return canvas.image();

  if (options.boxes)
    for_each_detection(
        [&](const Detection& detection, Color color) { label(canvas, detection, color, names, options); });
  canvas.panel(panel_lines(result, names, options));
  return canvas.image();
}

}  // namespace tercel
