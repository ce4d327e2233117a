// What Python's `VideoWriter` and `Zones` call.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <mutex>

#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/snapshot.h"
#include "tercel/output.h"
#include "tercel/video_writer.h"

namespace tercel::python {
namespace {

using namespace nb::literals;

/// A file belongs to the process that opened it. A forked one would close it too early.
struct DeleteInMaker {
  pid_t maker = getpid();

  void operator()(const VideoWriter* writer) const {
    if (maker == getpid()) delete writer;
  }
};

/// A VideoWriter that Python's threads may share.
class SharedWriter {
 public:
  SharedWriter(const nb::bytes& file, std::pair<int, int> rate, std::optional<int> quality, double pixel_aspect,
               const nb::bytes& sound)
      : writer_(
            new VideoWriter(to_string(file), {{rate.first, rate.second}, quality, pixel_aspect, to_string(sound)})) {}

  void write(const PixelArray& frame, std::optional<double> time) {
    locked([&] { writer_->write(view_of(frame), time); });
  }

  void close() {
    locked([&] { writer_->close(); });
  }

 private:
  void locked(const auto& work) {
    if (writer_.get_deleter().maker != getpid()) return;
    without_gil(
        [&] {
          const std::scoped_lock lock(mutex_);
          work();
        },
        Threads::none);
  }

  std::mutex mutex_;
  std::unique_ptr<VideoWriter, DeleteInMaker> writer_;
};

/// Its work is short, and so the GIL guards it.
class PythonZones {
 public:
  PythonZones(const nb::bytes& zones, int track_buffer) : counter_(read_zones(to_string(zones)), track_buffer) {}

  /// Each one's name, and whether it is a line.
  nb::list zones() const {
    nb::list zones;
    for (const Zone& zone : counter_.zones()) zones.append(nb::make_tuple(to_text(zone.name), zone.is_line()));
    return zones;
  }

  nb::list update(const Snapshot& frame, std::optional<double> time) {
    nb::list events;
    for (const auto& [zone, is_in, label, track_id, dwell] : counter_.update(frame.result, time))
      events.append(nb::make_tuple(zone, is_in, label, track_id, dwell));
    return events;
  }

  nb::list counts() const {
    nb::list rows;
    for (const auto& [zone, label, in, out, occupancy, peak, mean_dwell, longest_dwell] : counter_.counts())
      rows.append(nb::make_tuple(zone, label, in, out, occupancy, peak, mean_dwell, longest_dwell));
    return rows;
  }

  nb::object plot(const PixelArray& picture, std::optional<int> line_width, bool labels) const {
    Image drawn;
    without_gil(
        [&, counts = counter_.counts()] {
          drawn = draw_zones(view_of(picture), counter_.zones(), counts, {.line_width = line_width, .labels = labels});
        },
        Threads::none);
    return to_array(drawn);
  }

 private:
  ZoneCounter counter_;
};

}  // namespace

void bind_output(nb::module_& module) {
  nb::class_<SharedWriter>(module, "VideoWriter")
      .def(nb::init<const nb::bytes&, std::pair<int, int>, std::optional<int>, double, const nb::bytes&>(), "file"_a,
           "rate"_a, "quality"_a.none(), "pixel_aspect"_a, "sound"_a)
      .def("write", &SharedWriter::write, "frame"_a.noconvert(), "time"_a.none())
      .def("close", &SharedWriter::close);

  nb::class_<PythonZones>(module, "Zones")
      .def(nb::init<const nb::bytes&, int>())
      .def("zones", &PythonZones::zones)
      .def("update", &PythonZones::update, "frame"_a, "time"_a.none())
      .def("counts", &PythonZones::counts)
      .def("plot", &PythonZones::plot, "picture"_a.noconvert(), "line_width"_a.none(), "labels"_a);
}

}  // namespace tercel::python
