#pragma once

namespace tercel {

/// A size in whole pixels. Width comes first, as x does in a point.
struct Size {
  int width = 0;
  int height = 0;

  bool empty() const { return width <= 0 || height <= 0; }
  friend bool operator==(const Size&, const Size&) = default;
};

/// A block of whole pixels: columns `x` to `x + width - 1` of rows `y` to `y + height - 1`.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  int right() const { return x + width; }
  int bottom() const { return y + height; }
  Size size() const { return {width, height}; }
  bool empty() const { return size().empty(); }
  friend bool operator==(const Rect&, const Rect&) = default;
};

}  // namespace tercel
