// The methods of Python's `Results`, and `Tracker`.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <mutex>

#include "base/error.h"
#include "base/pixels.h"
#include "base/text.h"
#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/parts.h"
#include "media/picture.h"
#include "modes/publisher.h"
#include "output/crop.h"
#include "tracking/options.h"

namespace tercel::python {
namespace {

using namespace nb::literals;
using Sides = std::pair<std::size_t, std::size_t>;  // Height and width.

/// Grey, or the first three channels as BGR.
Image view_of(const PixelArray& pixels) {
  return Image::from_array(pixels.data(), size_of(pixels.shape(0), pixels.shape(1)),
                           pixels.shape(2) < 3 ? PixelFormat::gray : PixelFormat::bgr,
                           {pixels.stride(0), pixels.stride(1), pixels.stride(2)});
}

/// A Python result as it is now, after any indexing or update.
struct Snapshot {
  Snapshot(const nb::dict& parts, Sides shape, const nb::list& class_names, std::optional<PixelArray> picture)
      : pixels(std::move(picture)), result(from_parts(parts, size_of(shape.first, shape.second), class_names.size())) {
    for (const nb::handle name : class_names) {
      const auto bytes = nb::cast<nb::bytes>(name);
      names.emplace_back(bytes.c_str(), bytes.size());
    }
    if (!pixels) return;
    if (pixels->size() == 0 || size_of(pixels->shape(0), pixels->shape(1)) != result.size())
      fail(ErrorKind::argument, "the picture must have the result's height and width, {} x {}", shape.first,
           shape.second);
    result.image = view_of(*pixels);
  }

  std::optional<PixelArray> pixels;  // That the result's image may borrow.
  Result result;
  std::vector<std::string> names;
};

nb::object plot(const Snapshot& self, const DrawOptions& options) {
  constexpr int kWidestLine = 200;
  constexpr int kLargestMark = 2000;
  in_range("line_width", options.line_width.value_or(1), 1, kWidestLine);
  in_range("font_size", options.font_size.value_or(1), 1, kLargestMark);
  in_range("kpt_radius", options.keypoint_radius.value_or(0), 0, kLargestMark);
  Image drawn;
  without_gil([&](const Unlocked& /*unlocked*/) { drawn = draw(self.result, self.names, options); });
  return to_array(drawn);
}

void save_picture(const Image& picture, const fs::path& file, JpegQuality quality) {
  const std::string suffix = lowercase(file.extension().string());
  if (!is_one_of(suffix, ".jpg .jpeg .png"))
    fail(ErrorKind::argument, "{}: a picture is saved as .jpg or .png", file.string());
  const std::string bytes = suffix == ".png" ? encode_png(picture) : encode_jpeg(picture, quality);
  make_folders(fs::absolute(file).parent_path());
  concerning(file.string(), ErrorKind::output, [&] { write_atomically(file, bytes); });
}

/// A name that is taken gets -2, -3 and so on.
void save_crops(const Snapshot& self, const nb::bytes& folder, const nb::bytes& stem) {
  without_gil([&, root = fs::path(to_string(folder)), name = to_string(stem)](const Unlocked& /*unlocked*/) {
    for (const Detection& found : self.result.detections) {
      const Image part = crop(self.result.image, found);
      if (!part.empty())
        save_picture(part, new_picture_file(root / as_file_name(self.names[found.label]), name), {.full_chroma = true});
    }
  });
}

/// Until its window is closed.
void show(const PixelArray& picture, const nb::bytes& title) {
  constexpr std::chrono::milliseconds kBetweenSignals{50};
  const Image image = copy_as_bgr(view_of(picture));
  Owned<Display> display;
  without_gil([&, text = to_string(title)](const Unlocked& /*unlocked*/) {
    display.reset(open_display().release());
    if (display) display->show(0, text, image);
  });
  for (bool is_closed = !display; !is_closed;) {
    without_gil([&](const Unlocked& /*unlocked*/) { is_closed = display->wants_to_quit(kBetweenSignals); });
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

nb::list outlines(const Dense<std::uint8_t, 3>& masks, Sides shape) {
  const Result result = from_masks(masks, size_of(shape.first, shape.second));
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

/// A Tracker that Python's threads may share.
class SharedTracker {
 public:
  SharedTracker(const nb::bytes& yaml, const nb::dict& keys) : tracker_(read(yaml, keys)) { report_messages(); }

  /// The rows of the tracks' boxes, and the index of each one's detection.
  nb::tuple update(const Snapshot& frame, bool rotated) {
    Result result = frame.result;
    for (int index = 0; Detection& found : result.detections) found.label = index++;  // A tracker only carries it.
    without_gil([&](const Unlocked& /*unlocked*/) {
      const std::scoped_lock lock(mutex_);
      if (frame.pixels) return tracker_.update(result);
      result.detections = tracker_.update(std::move(result.detections));
    });
    nb::list indices;
    for (Detection& found : result.detections) {
      indices.append(found.label);
      found.label = frame.result.detections[found.label].label;
    }
    return nb::make_tuple(to_parts(std::move(result), rotated ? Task::obb : Task::detect, {}), indices);
  }

  void reset() {
    without_gil(
        [&](const Unlocked& /*unlocked*/) {
          const std::scoped_lock lock(mutex_);
          tracker_.reset();
        },
        Threads::none);
  }

 private:
  static TrackerOptions read(const nb::bytes& yaml, const nb::dict& keys) {
    Value map = Value::map();
    for (const auto [key, value] : keys) map.append(to_string(nb::cast<nb::bytes>(key)), to_value(value));
    return with_keys(TrackerOptions::load(to_string(yaml)), map);
  }

  std::mutex mutex_;
  Tracker tracker_;
};

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Snapshot>(module, "Snapshot")
      .def(nb::init<const nb::dict&, Sides, const nb::list&, std::optional<PixelArray>>(), "parts"_a, "shape"_a,
           "names"_a, "picture"_a.noconvert().none())
      .def("summary", [](const Snapshot& self) { return to_text(summary(self.result, self.names)); })
      .def("json",
           [](const Snapshot& self, bool normalize, int decimals) {
             return to_text(json_rows(self.result, self.names, {normalize, in_range("decimals", decimals, 0, 17)}));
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

  module.def("outlines", outlines);
  module.def("show", show);
  module.def("encode_jpeg", [](const PixelArray& picture) {
    const std::string bytes = encode_jpeg(view_of(picture));
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("save_picture", [](const PixelArray& picture, const nb::bytes& file) {
    without_gil([&, path = to_string(file)](const Unlocked& /*unlocked*/) { save_picture(view_of(picture), path, {}); },
                Threads::none);
  });

  nb::class_<SharedTracker>(module, "Tracker")
      .def(nb::init<const nb::bytes&, const nb::dict&>())
      .def("update", &SharedTracker::update)
      .def("reset", &SharedTracker::reset);
}

}  // namespace tercel::python
