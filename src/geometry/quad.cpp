#include "geometry/quad.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"

namespace tercel {
namespace {

double distance(Point a, Point b) { return std::hypot(static_cast<float>(a.x - b.x), static_cast<float>(a.y - b.y)); }

/// Four neighbours along one axis. Past an end, the pixel at that end repeats.
struct CubicTaps {
  CubicTaps(double position, int size) {
    constexpr float kSharpness = -0.75F;
    const double within = std::fmax(std::fmin(position, size + 1), -2);
    const auto first = static_cast<int>(std::floor(within)) - 1;
    for (int i = 0; i < 4; ++i) {
      const auto gap = static_cast<float>(std::abs(first + i - within));
      indices.at(i) = std::clamp(first + i, 0, size - 1);
      weights.at(i) = gap <= 1 ? ((kSharpness + 2) * gap - (kSharpness + 3)) * gap * gap + 1
                               : kSharpness * (((gap - 5) * gap + 8) * gap - 4);
    }
  }

  std::array<int, 4> indices{};
  std::array<float, 4> weights{};
};

/// As OpenCV 5 warps. OpenCV 4 rounds each position to 1/32 of a pixel, which changes doubtful readings.
void sample(const Image& image, Point position, std::uint8_t* out) {
  const CubicTaps across(position.x, image.width());
  const CubicTaps down(position.y, image.height());
  const std::ptrdiff_t channels = image.channels();
  for (std::ptrdiff_t c = 0; c < channels; ++c) {
    float sum = 0;
    for (std::size_t y = 0; y < 4; ++y) {
      const std::uint8_t* row = image.row(down.indices[y]) + c;
      float blended = 0;
      for (std::size_t x = 0; x < 4; ++x)
        blended += across.weights[x] * static_cast<float>(row[across.indices[x] * channels]);
      sum += down.weights[y] * blended;
    }
    out[c] = cv::saturate_cast<std::uint8_t>(sum);
  }
}

}  // namespace

FittedRectangle fit_rectangle(std::span<const Point> points) {
  constexpr double kFarthest = 1 << 24;
  const auto whole = [&](double value) { return static_cast<int>(std::fmax(std::fmin(value, kFarthest), -kFarthest)); };
  std::vector<cv::Point> pixels(points.size());
  std::ranges::transform(points, pixels.begin(),
                         [&](Point point) { return cv::Point(whole(point.x), whole(point.y)); });
  const cv::RotatedRect rectangle = cv::minAreaRect(pixels);

  std::array<cv::Point2f, 4> ends;
  rectangle.points(ends.data());
  std::ranges::stable_sort(ends, {}, &cv::Point2f::x);
  if (ends[1].y <= ends[0].y) std::swap(ends[0], ends[1]);
  if (ends[3].y <= ends[2].y) std::swap(ends[2], ends[3]);
  const auto corner = [&](std::size_t index) { return Point{ends.at(index).x, ends.at(index).y}; };
  return {{corner(0), corner(2), corner(3), corner(1)}, std::min(rectangle.size.width, rectangle.size.height)};
}

Image straighten(const Image& image, const Quad& corners) {
  const double width = std::max(distance(corners[0], corners[1]), distance(corners[3], corners[2]));
  const double height = std::max(distance(corners[0], corners[3]), distance(corners[1], corners[2]));
  const double longest = 2.0 * (image.width() + image.height());
  const bool has_size = width >= 1 && height >= 1 && width <= longest && height <= longest;
  if (!has_size) return {};

  Image upright = like(image, {static_cast<int>(width), static_cast<int>(height)});
  const auto as_floats = [](const Quad& quad) {
    std::array<cv::Point2f, 4> floats;
    std::ranges::transform(quad, floats.begin(), [](Point point) { return cv::Point2d(point.x, point.y); });
    return floats;
  };
  const Quad target = corners_of({0, 0, std::floor(width), std::floor(height)});
  const cv::Matx33d to_source = cv::getPerspectiveTransform(as_floats(target).data(), as_floats(corners).data());
  for (int y = 0; y < upright.height(); ++y) {
    std::uint8_t* out = upright.mutable_row(y);
    for (int x = 0; x < upright.width(); ++x, out += upright.channels()) {
      const cv::Vec3d source = to_source * cv::Vec3d(x, y, 1);
      sample(image, {source[0] / source[2], source[1] / source[2]}, out);
    }
  }
  return upright;
}

Image part_of(const Image& image, Rect block) {
  const std::uint8_t* first = image.row(block.y) + std::ptrdiff_t{block.x} * image.channels();
  if (image.format() != PixelFormat::bands) return Image::view(first, block.size(), image.format(), image.row_stride());
  Image part = like(image, block.size());
  for (int y = 0; y < block.height; ++y)
    std::copy_n(first + y * image.row_stride(), block.width * image.channels(), part.mutable_row(y));
  return part;
}

Image quarter_turned(const Image& image, int turns) {
  constexpr std::array kCodes{cv::ROTATE_90_COUNTERCLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_CLOCKWISE};
  if (turns == 0) return image;
  Image turned = like(image, turns % 2 == 0 ? image.size() : Size{image.height(), image.width()});
  cv::rotate(read_only_mat(image), as_mat(turned), kCodes.at(turns - 1));
  return turned;
}

}  // namespace tercel
