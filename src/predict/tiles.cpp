#include "predict/tiles.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/stopwatch.h"
#include "geometry/shapes.h"
#include "predict/regions.h"
#include "tasks/merge.h"

namespace tercel {
namespace {

/// The tiles along one side of the picture.
struct Row {
  Row(int length, int tile, const Tiling& tiling) : side(std::min(length, tile)) {
    const std::int64_t overlap = std::min(static_cast<int>(static_cast<float>(tile) * tiling.overlap), tile - 1);
    const std::int64_t steps = (length - side + tile - overlap - 1) / (tile - overlap);
    if (steps > 0 && tiling.shrinks_by > 0) {
      const std::int64_t needed = (length + steps * overlap + steps) / (steps + 1);
      side -= static_cast<int>(side - needed) / tiling.shrinks_by * tiling.shrinks_by;
    }
    for (std::int64_t i = 1; i <= steps; ++i) starts.push_back(static_cast<int>((length - side) * i / steps));
  }

  int side;
  std::vector<int> starts{0};
};

/// A tile that has shrunk is seen at the scale of a full one.
Step step_for(Size tile, Step step) {
  const Size full = step.tiling.value().size;
  Recipe& recipe = step.recipe;
  if (recipe.fit != Fit::rect) return step;
  const double scale = std::min(1.0 * recipe.size.width / full.width, 1.0 * recipe.size.height / full.height);
  const auto side = [&](int length) {
    return std::max(round_half_even(length * scale / recipe.stride), 1) * recipe.stride;
  };
  recipe.size = {side(tile.width), side(tile.height)};
  return step;
}

std::vector<Result> predict_windows(const Image& picture, std::span<const Rect> windows, const Step& step) {
  std::vector<Region> regions;
  for (const Rect window : windows) regions.emplace_back(to_box(window));
  return predict_regions(picture, regions, step);
}

void merge_parts(std::span<const Rect> windows, std::vector<Result> parts, const Selection& selection, Result& result) {
  std::vector<View> views;
  for (Result& part : parts) {
    if (part.error) throw Error(*part.error);
    views.push_back({windows[views.size()], std::move(part.detections)});
    result.truncated = result.truncated || part.truncated;
    result.speed += part.speed;
  }
  const Stopwatch watch;
  result.geometry = parts.back().geometry.with_index(static_cast<std::int64_t>(result.input));
  result.retina_masks = selection.retina_masks;
  result.detections = merge_views(views, result.size(), selection.agnostic);
  result.truncated = result.truncated || result.detections.size() > selection.max_det;
  result.detections.resize(std::min(result.detections.size(), selection.max_det));
  result.speed.postprocess += watch.elapsed();
}

}  // namespace

std::vector<Rect> plan_tiles(Size picture, const Tiling& tiling) {
  const Row across(picture.width, tiling.size.width, tiling);
  const Row down(picture.height, tiling.size.height, tiling);
  const std::size_t count = across.starts.size() * down.starts.size();
  limits::kTiles.check(count, "the picture");
  std::vector<Rect> tiles;
  for (const int top : down.starts) {
    for (const int left : across.starts) tiles.push_back({left, top, across.side, down.side});
  }
  return count > 1 ? tiles : std::vector<Rect>();
}

void predict_tiled(Result& result, const Step& step) {
  std::vector<Rect> windows = plan_tiles(result.image.size(), step.tiling.value());
  std::vector<Result> parts;
  if (!windows.empty()) parts = predict_windows(result.image, windows, step_for(windows.front().size(), step));
  windows.push_back(to_rect(result.image.size()));
  parts.push_back(std::move(predict_windows(result.image, std::span(windows).last(1), step).front()));
  merge_parts(windows, std::move(parts), step.selection, result);
  if (!step.keep_image) result.image = {};
}

}  // namespace tercel
