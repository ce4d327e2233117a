// What Python's `Tracker` calls.

#include <mutex>

#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/parts.h"
#include "bindings/snapshot.h"
#include "tracking/options.h"

namespace tercel::python {
namespace {

/// A Tracker that Python's threads may share.
class SharedTracker {
 public:
  SharedTracker(const nb::bytes& yaml, const nb::dict& keys) : tracker_(read(yaml, keys)) {}

  /// The rows of the tracks' boxes, and the index of each one's detection.
  nb::tuple update(const Snapshot& frame, bool rotated) {
    Result result = frame.result;
    for (int index = 0; Detection& found : result.detections) found.label = index++;  // A tracker only carries it.
    without_gil(
        [&] {
          const std::scoped_lock lock(mutex_);
          if (frame.pixels) return tracker_.update(result);
          result.detections = tracker_.update(std::move(result.detections));
        },
        Threads::in_use);
    nb::list indices;
    for (Detection& found : result.detections) {
      indices.append(found.label);
      found.label = frame.result.detections[found.label].label;
    }
    return nb::make_tuple(to_parts(std::move(result), rotated ? Task::obb : Task::detect, {}), indices);
  }

  void reset() {
    without_gil(
        [&] {
          const std::scoped_lock lock(mutex_);
          tracker_.reset();
        },
        Threads::none);
  }

 private:
  static TrackerOptions read(const nb::bytes& yaml, const nb::dict& keys) {
    Value map = Value::map();
    for (const auto [key, value] : keys) map.append(to_string(nb::cast<nb::bytes>(key)), to_value(value));
    return run_long(
        [&, file = to_string(yaml)](Console& /*console*/) { return with_keys(TrackerOptions::load(file), map); },
        Threads::none);
  }

  std::mutex mutex_;
  Tracker tracker_;
};

}  // namespace

void bind_tracker(nb::module_& module) {
  nb::class_<SharedTracker>(module, "Tracker")
      .def(nb::init<const nb::bytes&, const nb::dict&>())
      .def("update", &SharedTracker::update)
      .def("reset", &SharedTracker::reset);
}

}  // namespace tercel::python
