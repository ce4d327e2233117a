#include "tasks/map_rows.h"

#include <algorithm>

#include "geometry/shapes.h"

namespace tercel {
namespace {

int size_at(const Tensor& maps, std::size_t axis) { return static_cast<int>(maps.shape()[axis]); }

}  // namespace

MapRows::MapRows(const Tensor& maps, const ImageInfo& geometry, bool align_corners)
    : to_input_(size_at(maps, 0), {0, size_at(maps, 2), geometry.size().width, align_corners},
                {0, size_at(maps, 1), geometry.size().height, align_corners},
                [&maps](int y) -> Rows {
                  const std::size_t width = size_at(maps, 2);
                  return {maps.elements<const float>().subspan(y * width), width * size_at(maps, 1)};
                }),
      to_original_([&] {
        const Rect content = round_to_rect(geometry.content());
        const Size original = geometry.original_size();
        return Resize(size_at(maps, 0), {content.x, content.width, original.width, align_corners},
                      {content.y, content.height, original.height, align_corners}, std::ref(to_input_));
      }()) {}

MapRows::Resize::Resize(std::size_t planes, ResizeAxis x, ResizeAxis y, std::function<Rows(int)> source)
    : columns_(x.target), y_(y), source_(std::move(source)), out_(planes * x.target) {
  for (int i = 0; i < x.target; ++i) columns_[i] = x[i];
  widened_.fill({-1, out_});
}

const std::vector<float>& MapRows::Resize::widened(int y) {
  auto& [index, values] = widened_[y % 2];
  if (index == y) return values;
  index = y;
  const Rows rows = source_(y);
  for (std::size_t plane = 0; plane * columns_.size() < values.size(); ++plane) {
    std::ranges::transform(columns_, values.data() + plane * columns_.size(),
                           [row = rows.values.subspan(plane * rows.pitch)](const Tap& tap) {
                             return row[tap.first] * (1 - tap.weight) + row[tap.second] * tap.weight;
                           });
  }
  return values;
}

MapRows::Rows MapRows::Resize::operator()(int y) {
  const Tap tap = y_[y];
  const std::vector<float>& upper = widened(tap.first);
  std::ranges::transform(upper, widened(tap.second), out_.begin(), [weight = tap.weight](float above, float below) {
    return above * (1 - weight) + below * weight;
  });
  return {out_, columns_.size()};
}

}  // namespace tercel
