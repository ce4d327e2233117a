#include "tasks/merge.h"

#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <span>

#include "geometry/overlap.h"
#include "geometry/quad.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

constexpr double kEdgeShare = 0.005;  // Of a window's side: a box that ends this near its edge may go on beyond it.
constexpr double kAgreement = 0.5;

using Ring = std::vector<cv::Point2f>;

struct Piece {
  const Detection* found;
  std::size_t view;
  Box reach;  ///< Its box, taken just past each seam that cuts it.
  bool is_cut;
};

struct Link {
  std::size_t first;
  std::size_t second;
  double agreement;
};

/// With its edges moved out by `edges` times the doubt about them.
Box widened(Rect window, double edges) {
  const double margin = edges * kEdgeShare * std::max(window.width, window.height);
  return {window.x - margin, window.y - margin, window.right() + margin, window.bottom() + margin};
}

Piece piece_of(const Detection& found, std::size_t view, Rect window, Size picture) {
  const Box inner = widened(window, -1);
  const Box outer = widened(window, 1);
  const Box& box = found.box;
  const Box reach{window.x > 0 && box.x1 < inner.x1 ? outer.x1 : box.x1,
                  window.y > 0 && box.y1 < inner.y1 ? outer.y1 : box.y1,
                  window.right() < picture.width && box.x2 > inner.x2 ? outer.x2 : box.x2,
                  window.bottom() < picture.height && box.y2 > inner.y2 ? outer.y2 : box.y2};
  return {&found, view, reach, reach != box};
}

Ring ring_of(const Quad& corners) {
  Ring ring;
  for (const Point corner : corners) ring.emplace_back(corner.x, corner.y);
  return ring;
}

/// The IoU of what the two have within the window.
double agreement(const Piece& first_piece, const Piece& second_piece, const Box& window) {
  const double upright = iou(intersection(first_piece.reach, window), intersection(second_piece.reach, window));
  const std::optional<RotatedBox>& a = first_piece.found->rotated;
  const std::optional<RotatedBox>& b = second_piece.found->rotated;
  if (!a || !b || upright == 0) return upright;
  const Ring frame = ring_of(corners_of(window));
  Ring of_a;
  Ring of_b;
  Ring of_both;
  const double first = cv::intersectConvexConvex(ring_of(a->corners()), frame, of_a);
  const double second = cv::intersectConvexConvex(ring_of(b->corners()), frame, of_b);
  if (first <= 0 || second <= 0) return 0;
  const double shared = cv::intersectConvexConvex(of_a, of_b, of_both);
  return shared / (first + second - shared);
}

/// Best first. Pieces are numbered view by view.
std::vector<Link> find_links(const std::vector<View>& views, std::span<const Piece> pieces, bool agnostic) {
  std::vector<std::size_t> starts{0};
  for (const View& view : views) starts.push_back(starts.back() + view.detections.size());
  std::vector<Link> links;
  for (std::size_t v = 0; v < views.size(); ++v) {
    for (std::size_t w = 0; w < v; ++w) {
      const Box common = intersection(widened(views[v].window, 1), widened(views[w].window, 1));
      if (common.width() <= 0 || common.height() <= 0) continue;
      for (std::size_t i = starts[v]; i < starts[v + 1]; ++i) {
        for (std::size_t j = starts[w]; j < starts[w + 1]; ++j) {
          if (!agnostic && pieces[i].found->label != pieces[j].found->label) continue;
          if (const double value = agreement(pieces[i], pieces[j], common); value > kAgreement)
            links.push_back({i, j, value});
        }
      }
    }
  }
  std::ranges::stable_sort(links, std::greater{}, &Link::agreement);
  return links;
}

/// Follows the links, except where that would join two detections of one view. Some groups come back empty.
std::vector<std::vector<Piece>> group(std::span<const Piece> pieces, std::span<const Link> links) {
  std::vector<std::vector<Piece>> groups;
  for (const Piece& piece : pieces) groups.push_back({piece});
  std::vector<std::size_t> moved_to(pieces.size());
  std::iota(moved_to.begin(), moved_to.end(), 0);
  const auto home_of = [&](std::size_t piece) {
    while (moved_to[piece] != piece) piece = moved_to[piece];
    return piece;
  };
  for (const Link& link : links) {
    const std::size_t from = home_of(link.first);
    const std::size_t to = home_of(link.second);
    if (std::ranges::find_first_of(groups[from], groups[to], {}, &Piece::view, &Piece::view) != groups[from].end())
      continue;
    groups[to].insert(groups[to].end(), groups[from].begin(), groups[from].end());
    groups[from].clear();
    moved_to[from] = to;
  }
  return groups;
}

Mask united(const Mask& a, const Mask& b) {
  const auto block = [](const Mask& mask) {
    return cv::Rect(mask.region().x, mask.region().y, mask.region().width, mask.region().height);
  };
  const cv::Rect both = block(a) | block(b);
  std::vector<std::uint8_t> pixels(static_cast<std::size_t>(both.width) * both.height);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const int x = both.x + static_cast<int>(i % both.width);
    const int y = both.y + static_cast<int>(i / both.width);
    pixels[i] = a.at(x, y) || b.at(x, y) ? 1 : 0;
  }
  return {a.canvas(), {both.x, both.y, both.width, both.height}, std::move(pixels)};
}

RotatedBox united(const RotatedBox& a, const RotatedBox& b) {
  Ring corners = ring_of(a.corners());
  std::ranges::copy(ring_of(b.corners()), std::back_inserter(corners));
  const cv::RotatedRect box = cv::minAreaRect(corners);
  return {{box.center.x, box.center.y}, box.size.width, box.size.height, box.angle * std::numbers::pi / 180};
}

void add_piece(const Detection& piece, Detection& whole) {
  whole.box = bounds(std::array<Point, 4>{{{whole.box.x1, whole.box.y1},
                                           {whole.box.x2, whole.box.y2},
                                           {piece.box.x1, piece.box.y1},
                                           {piece.box.x2, piece.box.y2}}});
  if (whole.mask && piece.mask) whole.mask = united(*whole.mask, *piece.mask);
  if (whole.rotated && piece.rotated) {
    whole.rotated = united(*whole.rotated, *piece.rotated);
    whole.box = bounds(whole.rotated->corners());
  }
  for (std::size_t i = 0; i < whole.keypoints.size(); ++i) {
    if (piece.keypoints[i].confidence > whole.keypoints[i].confidence) whole.keypoints[i] = piece.keypoints[i];
  }
}

/// Whether it is cut, and another tile has seen all of it with what lies beyond the seam, and found nothing like it.
bool is_stray(const Piece& piece, const std::vector<View>& views, Size picture) {
  return piece.is_cut && std::ranges::any_of(views, [&](const View& other) {
           return other.window != to_rect(picture) &&
                  intersection(piece.reach, to_box(other.window)) == clamp(piece.reach, picture);
         });
}

Detection joined(std::vector<Piece> pieces) {
  std::ranges::sort(pieces, {},
                    [](const Piece& piece) { return std::tuple(piece.is_cut, -piece.found->score, piece.view); });
  Detection whole = *pieces.front().found;
  for (const Piece& piece : std::span(pieces).subspan(1)) {
    if (pieces.front().is_cut) add_piece(*piece.found, whole);
    whole.score = std::max(whole.score, piece.found->score);
  }
  return whole;
}

}  // namespace

std::vector<Detection> merge_views(const std::vector<View>& views, Size picture, bool agnostic) {
  std::vector<Piece> pieces;
  for (std::size_t v = 0; v < views.size(); ++v) {
    for (const Detection& found : views[v].detections) pieces.push_back(piece_of(found, v, views[v].window, picture));
  }
  std::vector<Detection> objects;
  for (std::vector<Piece>& of_object : group(pieces, find_links(views, pieces, agnostic))) {
    if (of_object.empty() || (of_object.size() == 1 && is_stray(of_object.front(), views, picture))) continue;
    objects.push_back(joined(std::move(of_object)));
  }
  std::ranges::stable_sort(objects, std::greater{}, &Detection::score);
  return objects;
}

}  // namespace tercel
