#include "predict/regions.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "geometry/quad.h"
#include "geometry/shapes.h"
#include "preprocess/preprocess.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr std::size_t kUsualBatch = 6;  // Lines are padded to the widest of their batch, so this is part of the answer.

double aspect_of(const Result* crop) { return static_cast<double>(crop->image.width()) / crop->image.height(); }

void pad_to_widest(std::span<Result* const> lines) {
  const int widest = lines.back()->geometry.size().width;
  for (Result* line : lines) line->geometry = line->geometry.pad({.right = widest - line->geometry.size().width});
}

/// Every pixel that the region touches.
Rect block_around(const Region& region, Size picture) {
  const auto is_number = [](Point corner) { return std::isfinite(corner.x) && std::isfinite(corner.y); };
  if (!std::ranges::all_of(region.corners(), is_number)) return {};
  const Box box = bounds(region.corners());
  return pixels_within({std::floor(box.x1), std::floor(box.y1), std::ceil(box.x2), std::ceil(box.y2)}, picture);
}

Image cut(const Image& picture, const Region& region, const HeadLayout& head) {
  const Rect block = block_around(region, picture.size());
  if (block.empty()) return {};
  const bool gives_no_positions = gives_vector(head.task) || head.layout == Layout::text_steps;
  return gives_no_positions && !region.is_upright() ? straighten(picture, region.corners()) : part_of(picture, block);
}

void move_by(Rect block, Size picture, Detection& found, bool has_retina_mask) {
  const Transform shift{.dx = static_cast<double>(block.x), .dy = static_cast<double>(block.y)};
  found.box = {found.box.x1 + block.x, found.box.y1 + block.y, found.box.x2 + block.x, found.box.y2 + block.y};
  if (found.rotated) found.rotated->center = shift(found.rotated->center);
  if (found.corners) std::ranges::transform(*found.corners, found.corners->begin(), shift);
  for (Keypoint& keypoint : found.keypoints) keypoint.position = shift(keypoint.position);
  if (!found.mask || !has_retina_mask) return;
  const auto [x, y, width, height] = found.mask->region();
  found.mask = Mask(picture, {x + block.x, y + block.y, width, height},
                    {found.mask->pixels().begin(), found.mask->pixels().end()});
}

/// From the coordinates of a crop to those of its picture.
void place_region(const Image& picture, const Region& region, const Step& step, Result& result) {
  const Rect block = block_around(region, picture.size());
  for (Detection& found : result.suppressed) move_by(block, picture.size(), found, result.retina_masks);
  for (Detection& found : result.detections) {
    move_by(block, picture.size(), found, result.retina_masks);
    if (!found.text) continue;
    found.corners = region.corners();
    found.box = bounds(region.corners());
  }
  result.semantic.left = result.depth.left = block.x;
  result.semantic.top = result.depth.top = block.y;
  result.geometry = plan_input(step.recipe, ImageInfo(picture.size(), step.recipe.colors).crop(block))
                        .with_index(result.geometry.index());
  if (step.keep_image) result.image = picture;
}

}  // namespace

std::vector<Result> predict_crops(std::span<const Image> crops, const Step& step) {
  std::vector<Result> results(crops.size());
  std::vector<Result*> order;
  for (std::size_t i = 0; i < crops.size(); ++i) {
    const auto take = [&] {
      if (crops[i].empty()) fail(ErrorKind::input, "it covers no pixel of the picture, or lies far outside it");
      return crops[i];
    };
    results[i] = decoded({.path = fmt::format("region {}", i), .input = i, .decode = take}, step.recipe);
    if (!results[i].error && plan_geometry(step.recipe, results[i])) order.push_back(&results[i]);
  }

  const std::size_t batch = step.tiling ? step.batch : std::max(step.batch, kUsualBatch);  // Tiles are large.
  if (step.recipe.fit == Fit::line) {
    std::ranges::stable_sort(order, {}, aspect_of);
    for (std::size_t first = 0; first < order.size(); first += kUsualBatch)
      pad_to_widest(std::span(order).subspan(first, std::min(kUsualBatch, order.size() - first)));
  } else {
    std::ranges::stable_sort(order, {}, [](const Result* crop) {
      return std::pair(crop->geometry.size().width, crop->geometry.size().height);
    });
  }
  infer_in_batches(order, step, batch);
  return results;
}

std::vector<Result> predict_regions(const Image& picture, std::span<const Region> regions, const Step& step) {
  if (picture.empty()) fail(ErrorKind::input, "the picture is empty");
  std::vector<Image> crops(regions.size());
  std::ranges::transform(regions, crops.begin(),
                         [&](const Region& region) { return cut(picture, region, step.info().head); });
  std::vector<Result> results = predict_crops(crops, step);
  if (step.stop.stop_requested()) fail(ErrorKind::stopped, "the prediction was stopped");
  for (Result& result : results) {
    if (!result.error) place_region(picture, regions[result.input], step, result);
  }
  return results;
}

}  // namespace tercel
