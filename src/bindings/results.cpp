// The methods of Python's `Results`.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "base/error.h"
#include "base/pixels.h"
#include "base/text.h"
#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/parts.h"
#include "bindings/snapshot.h"
#include "media/display.h"
#include "media/picture.h"
#include "sinks/render/crop.h"
#include "sinks/render/draw.h"
#include "sinks/render/save_picture.h"
#include "sinks/run_folder.h"

namespace tercel::python {
namespace {

using namespace nb::literals;

nb::object plot(const Snapshot& self, const DrawOptions& options) {
  Image drawn;
  without_gil([&] { drawn = draw(self.result, self.names, options); }, Threads::none);
  return to_array(drawn);
}

/// A name that is taken gets -2, -3 and so on.
void save_crops(const Snapshot& self, const nb::bytes& folder, const nb::bytes& stem) {
  without_gil(
      [&, root = fs::path(to_string(folder)), name = to_string(stem)] {
        for (const Detection& found : self.result.detections) {
          const Image part = crop(self.result.image, found);
          if (!part.empty())
            write_picture(part, new_picture_file(root / as_file_name(self.names[found.label]), name),
                          {.full_chroma = true});
        }
      },
      Threads::none);
}

/// Until its window is closed.
void show(const PixelArray& picture, const nb::bytes& title) {
  constexpr std::chrono::milliseconds kBetweenSignals{50};
  const Image image = copy_as_bgr(view_of(picture));
  Owned<Display> display;
  without_gil(
      [&, text = to_string(title)] {
        display.reset(open_display().release());
        if (display) display->show(0, text, image);
      },
      Threads::in_use);
  for (bool is_closed = !display; !is_closed;) {
    without_gil([&] { is_closed = display->wants_to_quit(kBetweenSignals); }, Threads::in_use);
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

nb::list outlines(const Dense<std::uint8_t, 3>& masks, Sides shape, const ImageInfo* geometry) {
  const Result result = from_masks(masks, size_of(shape.first, shape.second), geometry);
  nb::list rings;
  for (const Detection& found : result.detections) {
    std::vector<float> values;
    for (const Point point : result.polygon(found))
      values.insert(values.end(), {static_cast<float>(point.x), static_cast<float>(point.y)});
    const std::size_t points = values.size() / 2;
    rings.append(to_array(std::move(values), {points, 2}));
  }
  return rings;
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Snapshot>(module, "Snapshot")
      .def(nb::init<const nb::dict&, Sides, const nb::list&, std::optional<PixelArray>, const ImageInfo*>(), "parts"_a,
           "shape"_a, "names"_a, "picture"_a.noconvert().none(), "geometry"_a.none())
      .def("summary", [](const Snapshot& self) { return to_text(summary(self.result, self.names)); })
      .def("json",
           [](const Snapshot& self, bool normalize, int decimals) {
             return to_text(json_rows(self.result, self.names, {normalize, in_range("decimals", decimals, {0, 17})}));
           })
      .def("labels", [](const Snapshot& self,
                        bool with_confidence) { return to_text(label_file(self.result, self.names, with_confidence)); })
      .def(
          "plot",
          [](const Snapshot& self, std::optional<int> line_width, bool boxes, bool labels, bool conf, bool masks,
             bool probs, bool kpt_line, bool by_instance, std::optional<int> kpt_radius, std::optional<int> font_size,
             const nb::bytes& font, std::optional<std::uint32_t> ink) {
            return plot(self, {line_width, boxes, labels, conf, masks, probs, kpt_line, by_instance, kpt_radius,
                               font_size, to_string(font), ink});
          },
          "line_width"_a.none(), "boxes"_a, "labels"_a, "conf"_a, "masks"_a, "probs"_a, "kpt_line"_a, "by_instance"_a,
          "kpt_radius"_a.none(), "font_size"_a.none(), "font"_a, "ink"_a.none())
      .def("save_crops", save_crops);

  module.def("outlines", outlines, "masks"_a, "shape"_a, "geometry"_a.none());
  module.def("show", show);
  module.def("encode_jpeg", [](const PixelArray& picture) {
    const std::string bytes = encode_jpeg(view_of(picture));
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("append_text", [](const nb::bytes& text, const nb::bytes& file) {
    const std::string path = to_string(file);
    concerning(path, ErrorKind::output, [&] { File::append_to(path).append_whole({text.c_str(), text.size()}); });
  });
  module.def("save_picture", [](const PixelArray& picture, const nb::bytes& file) {
    without_gil([&, path = to_string(file)] { save_picture(view_of(picture), path); }, Threads::none);
  });
}

}  // namespace tercel::python
