#pragma once

#include <span>
#include <string>
#include <vector>

#include "tercel/output.h"

namespace tercel {

using Color = std::uint32_t;  ///< 0xRRGGBB.

/// The colours that Ultralytics' users know their classes by.
Color class_color(std::size_t label);

/// Draws marks of one style on BGR pixels, which it borrows. What reaches past the picture is cut off.
class Canvas {
 public:
  static constexpr Color kPanel = 0x303030;

  /// Throws an Error of kind `argument` for a size that is out of range.
  Canvas(std::uint8_t* pixels, Size size, std::ptrdiff_t row_stride, DrawOptions options);
  Canvas(Image& picture, DrawOptions options)
      : Canvas(picture.mutable_row(0), picture.size(), picture.row_stride(), std::move(options)) {}

  int line_width() const { return line_; }
  int font_size() const { return options_.font_size.value_or(4 + 6 * line_); }

  /// Two corners give a line.
  void outline(std::span<const Point> corners, Color color);
  void frame(const Box& box, Color color);
  void arrow(Point from, Point to, Color color);
  /// `opacity` is out of 255, here and below.
  void fill(std::span<const Point> corners, Color color, unsigned opacity);
  void pose(std::span<const Keypoint> keypoints);

  /// Stands on `anchor`, or hangs from it where the picture's top is too near.
  void label(const std::string& text, Point anchor, Color background, std::optional<int> size = std::nullopt);
  /// A line's text, above its box and no taller, so that those of a page stay apart.
  void transcript(const std::string& text, const Quad& corners, Color background);
  /// From its top-left corner.
  void write(const std::string& text, Point corner, Color background, unsigned opacity);

  struct Line {
    std::string text;
    Color color = kPanel;
  };

  /// A list in the top-left corner.
  void panel(std::span<const Line> lines);

  /// A pixel takes only the first mask's tint, so that the picture shows through where they overlap.
  void tint(const Mask& mask, Color color, unsigned opacity = 128);
  void tint(const PixelMap<std::uint16_t>& labels);
  /// Red is near, and blue is far.
  void tint(const PixelMap<float>& depth);

 private:
  auto matrix() const;
  void blend(int x, int y, Color color, unsigned opacity);
  void plate(const Image& ink, int left, int top, Color background, unsigned opacity);

  std::uint8_t* pixels_;
  Size size_;
  std::ptrdiff_t row_stride_;
  DrawOptions options_;
  int line_;
  std::vector<std::uint8_t> is_tinted_;
};

}  // namespace tercel
