#include <algorithm>
#include <limits>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "tercel/geometry.h"

namespace tercel {
namespace {

using Contour = std::vector<cv::Point>;

/// The two points that join a piece to the next, as indices into each.
struct Bridge {
  int from = 0;
  int to = 0;
};

Bridge shortest_bridge(const Contour& a, const Contour& b) {
  Bridge best;
  double shortest = std::numeric_limits<double>::infinity();
  for (int i = 0; i < std::ssize(a); ++i) {
    for (int j = 0; j < std::ssize(b); ++j) {
      const double length = (a[i] - b[j]).ddot(a[i] - b[j]);
      if (length < shortest) {
        shortest = length;
        best = {i, j};
      }
    }
  }
  return best;
}

/// Appends `count` steps around a piece, forwards (1) or backwards (-1), and the point that they start from.
void walk(const Contour& piece, int start, int count, int direction, Polygon& ring) {
  const auto size = static_cast<int>(piece.size());
  for (int step = 0; step <= count; ++step) {
    const cv::Point point = piece[(start + direction * step + size) % size];
    ring.push_back({static_cast<double>(point.x), static_cast<double>(point.y)});
  }
}

/// Goes round the first piece, out along one side of each middle piece, round the last, and back along their other
/// sides, so that each bridge is crossed once in each direction and adds no area.
Polygon join(const std::vector<Contour>& pieces) {
  const auto length = [&](std::size_t i) { return static_cast<int>(pieces[i].size()); };
  const std::size_t last = pieces.size() - 1;
  Polygon ring;
  if (last == 0) {
    walk(pieces[0], 0, length(0) - 1, 1, ring);
    return ring;
  }

  std::vector<Bridge> bridges(last);
  for (std::size_t i = 0; i < last; ++i) bridges[i] = shortest_bridge(pieces[i], pieces[i + 1]);
  const auto span = [&](std::size_t i) { return bridges[i].from - bridges[i - 1].to; };
  const auto direction = [&](std::size_t i) { return span(i) < 0 ? -1 : 1; };

  walk(pieces[0], bridges[0].from, length(0), 1, ring);
  for (std::size_t i = 1; i < last; ++i) walk(pieces[i], bridges[i - 1].to, std::abs(span(i)), direction(i), ring);
  walk(pieces[last], bridges[last - 1].to, length(last), 1, ring);
  for (std::size_t i = last - 1; i > 0; --i) {
    walk(pieces[i], bridges[i].from, length(i) - std::abs(span(i)), direction(i), ring);
  }
  return ring;
}

}  // namespace

Mask::Mask(Size canvas, Rect region, std::vector<std::uint8_t> pixels)
    : canvas_(canvas), region_(region), pixels_(std::move(pixels)) {
  const auto fits = [](std::int64_t start, int length, int side) {
    return start >= 0 && length >= 0 && start + length <= side;
  };
  if (!fits(region.x, region.width, canvas.width) || !fits(region.y, region.height, canvas.height)) {
    fail(ErrorKind::argument, "a mask's region of {}x{} at ({}, {}) is not on its canvas of {}x{}", region.width,
         region.height, region.x, region.y, canvas.width, canvas.height);
  }
  if (std::ssize(pixels_) != std::int64_t{region.width} * region.height) {
    fail(ErrorKind::argument, "a mask's region of {}x{} cannot hold {} pixels", region.width, region.height,
         pixels_.size());
  }
}

bool Mask::at(int x, int y) const {
  if (x < region_.x || x >= region_.right() || y < region_.y || y >= region_.bottom()) return false;
  return pixels_[static_cast<std::size_t>(y - region_.y) * region_.width + (x - region_.x)] != 0;
}

std::int64_t Mask::area() const { return std::ssize(pixels_) - std::ranges::count(pixels_, 0); }

Polygon Mask::outline() const {
  if (region_.empty()) return {};
  std::vector<Contour> pieces;
  cv::findContours(cv::Mat(pixels_).reshape(1, region_.height), pieces, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE,
                   {region_.x, region_.y});
  return pieces.empty() ? Polygon{} : join(pieces);
}

}  // namespace tercel
