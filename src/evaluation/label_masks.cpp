#include "evaluation/label_masks.h"

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <tuple>
#include <utility>

namespace tercel {
namespace {

/// Ultralytics puts more points between the corners before it truncates all to whole pixels, which moves the edges.
std::vector<cv::Point> pixel_ring(const Polygon& outline, const ImageInfo& geometry) {
  constexpr std::size_t kPoints = 1000;
  const std::size_t corners = outline.size();
  const std::size_t added = corners + 2 < kPoints ? kPoints - corners - 1 : 0;
  std::vector<double> places(corners + 1);  // Along the ring, in corners.
  std::iota(places.begin(), places.end(), 0);
  for (std::size_t i = 0; i < added; ++i)
    places.push_back(static_cast<double>(i * corners) / static_cast<double>(added - 1));
  std::ranges::sort(places);

  const Box content = geometry.content();
  const auto to_pixel = [](double share, double length, double start) {
    return static_cast<int>(static_cast<float>(share) * static_cast<float>(length) + static_cast<float>(start));
  };
  std::vector<cv::Point> ring;
  for (const double place : places) {
    const auto corner = static_cast<std::size_t>(place);
    const Point from = outline[corner % corners];
    const Point to = outline[(corner + 1) % corners];
    const double part = place - static_cast<double>(corner);
    const cv::Point pixel(to_pixel(std::lerp(from.x, to.x, part), content.width(), content.x1),
                          to_pixel(std::lerp(from.y, to.y, part), content.height(), content.y1));
    if (ring.empty() || ring.back() != pixel) ring.push_back(pixel);
  }
  return ring;
}

Mask to_mask(const cv::Mat1b& map) {
  const cv::Rect block = cv::boundingRect(map);
  std::vector<std::uint8_t> pixels;
  for (int y = block.y; y < block.br().y; ++y) pixels.insert(pixels.end(), map[y] + block.x, map[y] + block.br().x);
  return {{map.cols, map.rows}, {block.x, block.y, block.width, block.height}, std::move(pixels)};
}

cv::Mat1b to_map(const Mask& mask) {
  cv::Mat1b map = cv::Mat1b::zeros(mask.canvas().height, mask.canvas().width);
  const auto [left, top, width, height] = mask.region();
  for (int y = 0; y < height; ++y)
    std::copy_n(&mask.pixels()[static_cast<std::size_t>(y) * width], width, map[top + y] + left);
  return map;
}

/// Of two with one area, which Ultralytics leaves to the CPU's way of sorting, the left one.
void put_smaller_on_top(std::vector<Mask>& masks, cv::Size canvas) {
  std::vector<std::tuple<std::int64_t, int, Mask*>> by_area;
  by_area.reserve(masks.size());
  for (Mask& mask : masks) by_area.emplace_back(mask.area(), mask.region().x + mask.region().right(), &mask);
  std::ranges::sort(by_area);
  cv::Mat1b is_free = cv::Mat1b::ones(canvas);
  for (const auto& [area, middle, mask] : by_area) {
    const cv::Mat1b own = to_map(*mask) & is_free;
    is_free -= own;
    *mask = to_mask(own);
  }
}

}  // namespace

std::vector<Mask> label_masks(std::span<const Label> labels, const ImageInfo& geometry, int ratio, bool layered) {
  cv::Mat1b filled(geometry.size().height, geometry.size().width);
  cv::Mat1b shrunk(std::max(filled.rows / ratio, 1), std::max(filled.cols / ratio, 1));
  std::vector<Mask> masks;
  for (const Label& label : labels) {
    filled = 0;
    cv::fillPoly(filled, std::vector<std::vector<cv::Point>>{pixel_ring(label.outline, geometry)}, 1);
    cv::resize(filled, shrunk, shrunk.size());
    masks.push_back(to_mask(shrunk));
  }
  if (layered) put_smaller_on_top(masks, shrunk.size());
  return masks;
}

Mask resized(const Mask& mask, Size canvas) {
  if (mask.canvas() == canvas) return mask;
  cv::Mat1f shares;
  cv::resize(cv::Mat1f(to_map(mask)), shares, {canvas.width, canvas.height});
  return to_mask((shares > 0.5) & 1);
}

}  // namespace tercel
