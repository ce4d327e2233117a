// ImageInfo and Points, with sizes as (height, width) and shapes as rows of numbers.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <bit>

#include "base/error.h"
#include "bindings/bindings.h"
#include "bindings/convert.h"
#include "tercel/image_info.h"

namespace tercel::python {
namespace {

using namespace nb::literals;
using HeightAndWidth = std::array<int, 2>;
using Rows = Dense<double, 2>;

Size to_size(HeightAndWidth sides) { return {sides[1], sides[0]}; }
HeightAndWidth to_sides(Size size) { return {size.height, size.width}; }

/// Points, boxes or rotated boxes, by the number of columns.
nb::object map_rows(const ImageInfo& info, const Rows& rows, bool back) {
  const auto map = [&](const auto& shape) { return back ? info.to_original(shape) : info.to_current(shape); };
  const std::size_t columns = rows.shape(1);
  if (columns != 2 && columns != 4 && columns != 5) {
    fail(ErrorKind::argument,
         "the last axis has {} values, and must have 2 for points, 4 for boxes or 5 for rotated ones", columns);
  }
  std::vector<double> mapped;
  for (const double* row = rows.data(); mapped.size() < rows.size(); row += columns) {
    if (columns == 2) {
      const auto [x, y] = map(Point{row[0], row[1]});
      mapped.insert(mapped.end(), {x, y});
    } else if (columns == 4) {
      const auto [x1, y1, x2, y2] = map(Box{row[0], row[1], row[2], row[3]});
      mapped.insert(mapped.end(), {x1, y1, x2, y2});
    } else {
      const auto [center, width, height, angle] = map(RotatedBox{{row[0], row[1]}, row[2], row[3], row[4]});
      mapped.insert(mapped.end(), {center.x, center.y, width, height, angle});
    }
  }
  return to_array(std::move(mapped), {rows.shape(0), columns});
}

nb::object map_mask(const ImageInfo& info, const Dense<std::uint8_t, 2>& pixels, bool back) {
  const Size from = size_of(pixels.shape(0), pixels.shape(1));
  const Size to = back ? info.original_size() : info.size();
  size_of(to.height, to.width);
  const Mask mask(from, {0, 0, from.width, from.height}, {pixels.data(), pixels.data() + pixels.size()});
  const Mask mapped = back ? info.to_original(mask) : info.to_current(mask);
  std::vector<std::uint8_t> plane;
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; ++x) plane.push_back(mapped.at(x, y) ? 1 : 0);
  }
  return to_array(std::move(plane), {static_cast<std::size_t>(to.height), static_cast<std::size_t>(to.width)});
}

nb::dict state_of(const ImageInfo& info) {
  const auto [left, top, right, bottom] = info.padding();
  const auto [x1, y1, x2, y2] = info.content();
  const auto [xx, xy, dx, yx, yy, dy] = info.transform();
  nb::dict state;
  state["original"] = to_sides(info.original_size());
  state["size"] = to_sides(info.size());
  state["padding"] = nb::make_tuple(left, top, right, bottom);
  state["scale"] = nb::make_tuple(info.scale_factor().y, info.scale_factor().x);
  state["content"] = nb::make_tuple(x1, y1, x2, y2);
  state["matrix"] = to_array(std::vector{xx, xy, dx, yx, yy, dy}, {2, 3});
  state["normalized"] = info.normalized();
  state["mean"] = info.norm_mean();
  state["std"] = info.norm_std();
  return state;
}

/// For pickling: the original's sides, the canvas's, the transform, the content, and any mean and deviation.
using Stored = std::tuple<HeightAndWidth, HeightAndWidth, std::array<double, 6>, std::array<double, 4>,
                          std::vector<double>, std::vector<double>>;

Stored store(const ImageInfo& info) {
  return {to_sides(info.original_size()),
          to_sides(info.size()),
          std::bit_cast<std::array<double, 6>>(info.transform()),
          std::bit_cast<std::array<double, 4>>(info.content()),
          info.normalized() ? info.norm_mean() : std::vector<double>(),
          info.norm_std()};
}

void restore(ImageInfo* self, const Stored& stored) {
  const auto& [original, size, transform, content, mean, deviation] = stored;
  const ImageInfo info(to_size(original), to_size(size), std::bit_cast<Transform>(transform),
                       std::bit_cast<Box>(content));
  new (self) ImageInfo(mean.empty() ? info : info.normalize(mean, deviation));
}

nb::tuple state_of_points(const Points& points) {
  std::vector<double> coordinates;
  std::vector<std::uint8_t> visible;
  for (std::size_t i = 0; i < points.size(); ++i) {
    coordinates.insert(coordinates.end(), {points[i].x, points[i].y});
    visible.push_back(points.visible(i) ? 1 : 0);
  }
  return nb::make_tuple(to_array(std::move(coordinates), {points.size(), 2}),
                        to_array(std::move(visible), {points.size()}), to_sides(points.canvas()));
}

}  // namespace

void bind_geometry(nb::module_& module) {
  using Info = const ImageInfo&;
  nb::class_<Points>(module, "Points")
      .def("__init__",
           [](Points* self, const Rows& rows, HeightAndWidth canvas) {
             std::vector<Point> points(rows.size() / 2);
             for (std::size_t i = 0; i < points.size(); ++i) points[i] = {rows.data()[2 * i], rows.data()[2 * i + 1]};
             new (self) Points(std::move(points), to_size(canvas));
           })
      .def("state", state_of_points)
      .def("clamp", &Points::clamp);

  nb::class_<ImageInfo>(module, "ImageInfo")
      .def("__init__", [](ImageInfo* self, HeightAndWidth size) { new (self) ImageInfo(to_size(size)); })
      .def("__getstate__", store)
      .def("__setstate__", restore)
      .def("state", state_of)
      .def("resize", [](Info info, HeightAndWidth size) { return info.resize(to_size(size)); })
      .def(
          "resize_shorter",
          [](Info info, int side, std::optional<int> most) { return info.resize_shorter(side, most); }, "side"_a,
          "max_size"_a.none())
      .def("resize_longer", [](Info info, int side) { return info.resize_longer(side); })
      .def("crop",
           [](Info info, int top, int left, int height, int width) { return info.crop({left, top, width, height}); })
      .def("center_crop", [](Info info, HeightAndWidth size) { return info.center_crop(to_size(size)); })
      .def("pad",
           [](Info info, int left, int top, int right, int bottom) { return info.pad({left, top, right, bottom}); })
      .def("flip_horizontal", &ImageInfo::flip_horizontal)
      .def("flip_vertical", &ImageInfo::flip_vertical)
      .def("rotate90", &ImageInfo::rotate90)
      .def("normalize", &ImageInfo::normalize)
      .def("map_rows", map_rows)
      .def("map_mask", map_mask)
      .def("map_points", [](Info info, const Points& points, bool back) {
        return back ? info.to_original(points) : info.to_current(points);
      });
}

}  // namespace tercel::python
