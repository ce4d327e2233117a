#include "predict/blur.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"
#include "geometry/overlap.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

Box grown(const Box& box, double margin) {
  return {box.x1 - margin, box.y1 - margin, box.x2 + margin, box.y2 + margin};
}

/// Pixels around an object that go with it, since a model's edges are not exact.
int margin_of(const Box& box) {
  constexpr double kShare = 0.04;
  constexpr double kMost = 64;
  return 2 + static_cast<int>(std::clamp(kShare * std::min(box.width(), box.height()), 0.0, kMost));
}

/// A Gaussian can be undone, and a fine mosaic matched against guesses. This is made from at most nine coarse colours,
/// and from nothing else.
cv::Mat wash_of(const cv::Mat& block) {
  constexpr int kCells = 3;  // Along the longer side.
  constexpr double kStep = 8;
  const int longer = std::max(block.cols, block.rows);
  const auto cells = [&](int side) {
    return std::clamp(kCells * std::int64_t{side} / longer, std::int64_t{1}, std::int64_t{std::max(side / 4, 1)});
  };
  cv::Mat colors(static_cast<int>(cells(block.rows)), static_cast<int>(cells(block.cols)), block.type());
  cv::resize(block, colors, colors.size(), 0, 0, cv::INTER_AREA);
  colors.convertTo(colors, -1, 1 / kStep);
  colors.convertTo(colors, -1, kStep);
  cv::Mat wash;
  cv::resize(colors, wash, block.size(), 0, 0, cv::INTER_LINEAR);
  return wash;
}

/// The pixels of `block` to hide. Empty for all of them.
cv::Mat1b shape_of(const Result& result, const Detection& object, Rect block) {
  if (!object.mask && !object.corners && !object.rotated) return {};
  cv::Mat1b shape = cv::Mat1b::zeros(block.height, block.width);
  if (object.mask) {
    const Mask mask = result.original_mask(object);
    for (int y = 0; y < block.height; ++y) {
      for (int x = 0; x < block.width; ++x) shape(y, x) = mask.at(block.x + x, block.y + y) ? 1 : 0;
    }
  } else {
    constexpr double kFarthest = 1 << 24;
    const auto pixel = [&](double edge) { return cvRound(std::clamp(edge - 0.5, -kFarthest, kFarthest)); };
    std::vector<cv::Point> ring;
    for (const Point corner : object.corners ? *object.corners : object.rotated.value().corners())
      ring.emplace_back(pixel(corner.x - block.x), pixel(corner.y - block.y));
    cv::fillPoly(shape, std::vector{ring}, 1);
  }
  if (cv::countNonZero(shape) == 0) return {};
  const int side = 2 * margin_of(object.box) + 1;
  cv::dilate(shape, shape, cv::Mat1b::ones(side, side));
  return shape;
}

}  // namespace

void blur(Result& result, std::span<const Detection> objects, Blur manner) {
  if (manner == Blur::none || result.image.empty()) return;
  if (result.frame) result.frame->file.reset();  // Or a video that is made like it would get its sound.
  result.image = result.image.clone();           // Its pixels may be shared with the caller's.
  const cv::Mat picture = as_mat(result.image);
  for (const Detection& object : objects) {
    const Rect block = pixels_within(grown(object.box, margin_of(object.box)), result.image.size());
    if (block.empty()) continue;
    cv::Mat part = picture(cv::Rect(block.x, block.y, block.width, block.height));
    std::vector<cv::Mat> bands;  // OpenCV resizes only a few channels at once.
    cv::split(part, bands);
    for (cv::Mat& band : bands) band = wash_of(band);
    cv::Mat wash;
    cv::merge(bands, wash);
    wash.copyTo(part, manner == Blur::by_box ? cv::Mat1b() : shape_of(result, object, block));
  }
}

std::vector<Detection> MissedObjects::update(std::span<const Detection> detections, std::span<const Detection> tracks) {
  std::vector<Detection> missed;
  add_tracks(tracks, missed);
  add_detections(detections, missed);
  return missed;
}

void MissedObjects::add_detections(std::span<const Detection> detections, std::vector<Detection>& missed) {
  constexpr int kMostFrames = 5;
  constexpr double kGrowth = 0.1;      // Of its shorter side, in each frame.
  constexpr double kSameObject = 0.5;  // As IoU.
  for (Sighting& sighting : recent_) ++sighting.age;
  std::erase_if(recent_, [&](const Sighting& sighting) {
    return sighting.age > std::min(kMostFrames, track_buffer_) ||
           std::ranges::any_of(detections,
                               [&](const Detection& found) { return iou(found.box, sighting.box) > kSameObject; });
  });
  for (const auto& [box, velocity, age] : recent_)
    missed.push_back({.box = grown(box, kGrowth * age * std::min(box.width(), box.height()))});
  for (const Detection& found : detections) recent_.push_back({found.box});
}

void MissedObjects::add_tracks(std::span<const Detection> tracks, std::vector<Detection>& missed) {
  constexpr double kGrowth = 0.02;  // Of its shorter side, in each frame, since its course is only a guess.
  for (auto& [id, sighting] : latest_) ++sighting.age;
  for (const Detection& track : tracks) {
    Sighting& sighting = latest_.try_emplace(track.track_id.value(), Sighting{track.box, {}, 1}).first->second;
    const Point from = sighting.box.center();
    const Point to = track.box.center();
    sighting = {track.box, {(to.x - from.x) / sighting.age, (to.y - from.y) / sighting.age}};
  }
  std::erase_if(latest_, [&](const auto& track) { return track.second.age > track_buffer_; });

  for (const auto& [id, sighting] : latest_) {
    const auto& [box, velocity, age] = sighting;
    if (age == 0) continue;
    const Point way{velocity.x * age, velocity.y * age};
    const Box swept{box.x1 + std::min(way.x, 0.0), box.y1 + std::min(way.y, 0.0), box.x2 + std::max(way.x, 0.0),
                    box.y2 + std::max(way.y, 0.0)};
    missed.push_back({.box = grown(swept, kGrowth * age * std::min(box.width(), box.height()))});
  }
}

}  // namespace tercel
