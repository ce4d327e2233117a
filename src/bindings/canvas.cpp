// What Python's `Annotator` calls.

#include "sinks/render/canvas.h"

#include <nanobind/stl/optional.h>

#include "base/error.h"
#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/parts.h"
#include "bindings/snapshot.h"

namespace tercel::python {
namespace {

using namespace nb::literals;
using Sheet = nb::ndarray<std::uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;
using Corners = nb::ndarray<const double, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>;

Polygon to_polygon(const Corners& corners) {
  Polygon polygon;
  for (std::size_t i = 0; i < corners.shape(0); ++i) polygon.push_back({corners(i, 0), corners(i, 1)});
  if (polygon.empty() || std::ranges::any_of(polygon, [](Point point) { return !std::isfinite(point.x + point.y); }))
    fail(ErrorKind::argument, "a mark needs coordinates that are finite");
  return polygon;
}

/// Draws on an array in place. Colours are 0xRRGGBB for one that is BGR.
class PythonCanvas {
 public:
  PythonCanvas(Sheet sheet, std::optional<int> line_width, std::optional<int> font_size, const nb::bytes& font,
               std::optional<Color> ink, std::optional<int> radius, bool limbs)
      : sheet_(std::move(sheet)),
        size_(size_of(sheet_.shape(0), sheet_.shape(1))),
        canvas_(sheet_.data(), size_, std::ptrdiff_t{3} * size_.width,
                {.line_width = line_width,
                 .limbs = limbs,
                 .keypoint_radius = radius,
                 .font_size = font_size,
                 .font = to_string(font),
                 .ink = ink}) {}

  int line_width() const { return canvas_.line_width(); }
  int font_size() const { return canvas_.font_size(); }

  /// Two corners are an upright box's.
  void outline(const Corners& corners, Color color) {
    const Polygon polygon = to_polygon(corners);
    polygon.size() == 2 ? canvas_.frame(bounds(polygon), color) : canvas_.outline(polygon, color);
  }

  void fill(const Corners& corners, Color color) { canvas_.fill(to_polygon(corners), color, 255); }

  /// Without a background it starts at the point, and otherwise stands on it if it `is_label`.
  void write(const nb::bytes& text, const Corners& at, std::optional<Color> background, bool is_label) {
    const Point point = to_polygon(at).front();
    without_gil(
        [&, words = to_string(text)] {
          is_label ? canvas_.label(words, point, background.value_or(0))
                   : canvas_.write(words, point, background.value_or(0), background ? 255 : 0);
        },
        Threads::none);
  }

  void tint(const Dense<std::uint8_t, 3>& masks, const nb::list& colors, std::uint8_t opacity) {
    const Result result = from_masks(masks, size_, nullptr);
    for (std::size_t i = 0; const Detection& found : result.detections)
      canvas_.tint(result.original_mask(found), nb::cast<Color>(colors[i++]), opacity);
  }

  void pose(const Corners& points) {
    std::vector<Keypoint> keypoints;
    for (const Point point : to_polygon(points)) keypoints.push_back({point});
    canvas_.pose(keypoints);
  }

 private:
  Sheet sheet_;
  Size size_;
  Canvas canvas_;
};

}  // namespace

void bind_canvas(nb::module_& module) {
  nb::class_<PythonCanvas>(module, "Canvas")
      .def(nb::init<Sheet, std::optional<int>, std::optional<int>, const nb::bytes&, std::optional<Color>,
                    std::optional<int>, bool>(),
           "sheet"_a.noconvert(), "line_width"_a.none(), "font_size"_a.none(), "font"_a, "ink"_a.none(),
           "radius"_a.none(), "limbs"_a)
      .def("line_width", &PythonCanvas::line_width)
      .def("font_size", &PythonCanvas::font_size)
      .def("outline", &PythonCanvas::outline)
      .def("fill", &PythonCanvas::fill)
      .def("write", &PythonCanvas::write, "text"_a, "at"_a, "background"_a.none(), "is_label"_a)
      .def("tint", &PythonCanvas::tint)
      .def("pose", &PythonCanvas::pose);
  module.def("class_color", class_color);
}

}  // namespace tercel::python
