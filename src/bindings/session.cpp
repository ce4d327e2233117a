// What Python's `YOLO` calls.

#include "modes/session.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

#include <algorithm>

#include "bindings/backend.h"
#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "bindings/metrics.h"
#include "bindings/parts.h"
#include "bindings/snapshot.h"
#include "fetch/url.h"
#include "keys/keys.h"
#include "modes/benchmark.h"
#include "modes/export.h"
#include "modes/inspect.h"

namespace tercel::python {
namespace {

using namespace nb::literals;
using Planes = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

Renamed to_renamed(const nb::dict& new_names) {
  Renamed renamed;
  for (const auto& [label, name] : new_names)
    renamed[nb::cast<std::size_t>(label)] = to_string(nb::cast<nb::bytes>(name));
  return renamed;
}

/// A Call, with the arrays that it borrows.
class PythonCall {
 public:
  /// An item is a location as bytes, an encoded picture in a list, or (array, whether it is RGB, name).
  PythonCall(Session& session, bool tracks, const nb::dict& keys, const nb::list& items, std::optional<Planes> planes,
             bool keeps_errors, const nb::dict& new_names)
      : planes_(std::move(planes)) {
    Pictures pictures{.keeps_errors = keeps_errors};
    for (const nb::handle item : items) add(item, pictures);
    if (planes_) {
      pictures.planes = Tensor(ElementType::float32, {planes_->shape_ptr(), planes_->shape_ptr() + planes_->ndim()},
                               const_cast<float*>(planes_->data()));
    }
    Renamed renamed = to_renamed(new_names);
    const bool is_in_memory = std::ranges::none_of(pictures.items, [](const auto& item) { return item.index() == 0; });
    without_gil(
        [&, arguments = to_arguments(keys)](const Unlocked& unlocked) {
          const auto start = [&] {
            Session::Started started =
                session.start(tracks, arguments, std::move(pictures), std::move(renamed), console_, unlocked.stop());
            call_.reset(started.call.release());
            folder_ = started.folder;
          };
          is_in_memory&& session.has_compiled() ? start() : unlocked.interruptibly(start);
        },
        Threads::may_start, stop_);
  }

  /// What a `Results` is made from. None at the end. One that `waits` is saved and printed only by `publish`.
  nb::object next(bool waits) {
    std::optional<Result> result;
    if (!call_) return nb::none();
    without_gil(
        [&](const Unlocked& unlocked) {
          while (!result) {
            const auto receive = [&] { result = call_->receive(); };
            call_->may_wait() ? unlocked.interruptibly(receive) : receive();
            if (!result) return call_->finish();
            waiting_ = waits && !result->error ? result : std::nullopt;
            result = waiting_ ? call_->preview(*std::move(result)) : call_->publish(*std::move(result));
          }
        },
        Threads::may_start, stop_);
    if (result) note_that_pictures_ran();
    if (result) return describe(*std::move(result));
    call_.reset();
    return nb::none();
  }

  /// Saves and prints what the program has made of the waiting result, or for null that result as it is.
  void publish(const Snapshot* changed) {
    if (!call_ || !waiting_) return;
    without_gil([&](const Unlocked& /*unlocked*/) {
      changed == nullptr ? call_->publish_changed(*waiting_, {})
                         : call_->publish_changed(changed->in_place_of(*waiting_), changed->names);
    });
  }

  void close() {
    if (!call_ || call_.get_deleter().is_inherited()) return;
    stop_.request_stop();
    without_gil([&](const Unlocked& /*unlocked*/) { std::exchange(call_, nullptr)->close(); }, Threads::may_start);
  }

  nb::str folder() const { return to_path(folder_.native()); }

 private:
  void add(nb::handle item, Pictures& pictures) {
    if (nb::isinstance<nb::bytes>(item)) {
      pictures.items.emplace_back(to_string(nb::borrow<nb::bytes>(item)));
    } else if (nb::isinstance<nb::list>(item)) {
      const auto encoded = nb::cast<nb::bytes>(item[0]);
      pictures.items.emplace_back(Bytes(encoded.c_str(), encoded.c_str() + encoded.size()));
    } else {
      const PixelArray& array = arrays_.emplace_back(nb::cast<PixelArray>(item[0], false));
      pictures.items.emplace_back(LentPixels{array.data(),
                                             size_of(array.shape(0), array.shape(1)),
                                             static_cast<int>(std::min<std::size_t>(array.shape(2), INT32_MAX)),
                                             {array.stride(0), array.stride(1), array.stride(2)},
                                             nb::cast<bool>(item[1]),
                                             to_string(nb::cast<nb::bytes>(item[2]))});
    }
  }

  nb::dict describe(Result result) const {
    nb::dict facts;
    facts["path"] = to_path(result.path);
    facts["item"] = call_->item_of(result);
    facts["error"] = result.error ? to_exception(*result.error) : nb::none();
    facts["frame"] = result.frame ? std::optional(result.frame->number) : std::nullopt;
    facts["time"] = result.frame && !is_page(*result.frame) ? std::optional(result.frame->time) : std::nullopt;
    if (result.error) return facts;
    facts["truncated"] = result.truncated;
    facts["speed"] = to_speeds(result.speed);
    const bool is_the_callers = !result.image.owns_pixels();
    facts["picture"] = is_the_callers ? nb::none() : to_array(result.image);
    facts["parts"] = to_parts(std::move(result), call_->predictors().task(), call_->predictors().first().info().head);
    return facts;
  }

  std::vector<PixelArray> arrays_;
  std::optional<Planes> planes_;
  Console console_{queue_message};
  std::stop_source stop_;
  fs::path folder_;
  std::optional<Result> waiting_;
  Owned<Call> call_;  // Last, so that its threads end before what they use is gone.
};

class PythonSession {
 public:
  explicit PythonSession(const nb::dict& keys) {
    const Arguments arguments = to_arguments(keys);
    const auto open = [&](Console& console, const auto& stop) {
      return std::make_unique<Session>(arguments, console, stop);
    };
    const auto model = arguments.find("model");
    const bool is_remote = model != arguments.end() && !model->second.is_none() && is_url(model->second.text());
    // A process that can run no picture says so at once.
    session_.reset(run(open, is_remote || was_forked_after_pictures() ? Threads::may_start : Threads::none).release());
  }

  /// The task, the names, and the layers of a checkpoint.
  nb::tuple facts() {
    const auto [task, names, layers] =
        run([&](Console& console, const auto& stop) { return session_->facts(console, stop); }, Threads::none);
    if (session_->has_compiled() && !has_lost_threads())  // To note that threads have started.
      without_gil([](const Unlocked& /*unlocked*/) {}, Threads::may_start);
    return nb::make_tuple(to_string(task), to_texts(names), layers);
  }

  void load(const nb::dict& keys) {
    run(
        [&, arguments = to_arguments(keys)](Console& console, const auto& stop) {
          session_->load(arguments, console, stop);
          return true;
        },
        Threads::may_start);
  }

  std::unique_ptr<PythonCall> start(bool tracks, const nb::dict& keys, const nb::list& items,
                                    std::optional<Planes> planes, bool keeps_errors, const nb::dict& new_names) {
    return std::make_unique<PythonCall>(*session_, tracks, keys, items, std::move(planes), keeps_errors, new_names);
  }

  void forget_tracks() {
    without_gil([&](const Unlocked& /*unlocked*/) { session_->forget_tracks(); }, Threads::none);
  }

  /// The keys in force.
  nb::dict kept() const {
    nb::dict keys;
    Arguments arguments;
    without_gil([&](const Unlocked& /*unlocked*/) { arguments = session_->over_kept({}, Session::kept_keys()); },
                Threads::none);
    for (const auto& [key, value] : arguments) keys[key.c_str()] = to_path(value.text());
    return keys;
  }

  nb::dict val(const nb::dict& keys, const nb::dict& new_names) const {
    const Renamed renamed = to_renamed(new_names);
    const auto [outcome, task, names, folder] =
        run([&, given = to_arguments(keys)](Console& console, const auto& stop) {
          const Arguments arguments =
              session_->over_kept(given, "model task recipe nms device backend dnn speedups quantize threads");
          ValMode mode(read_val_settings(arguments), console, stop, session_->locator(renamed, console, stop));
          mode.run();
          return std::tuple(mode.outcome(), mode.model().head.task, mode.model().names, mode.folder());
        });
    nb::dict metrics = to_metrics(outcome);
    metrics["task"] = to_string(task);
    metrics["names"] = to_texts(names);
    metrics["save_dir"] = to_path(folder.native());
    return metrics;
  }

  nb::str export_model(const nb::dict& keys, const nb::dict& new_names) const {
    const Renamed renamed = to_renamed(new_names);
    return to_path(run(
                       [&, given = to_arguments(keys)](Console& console, const auto& stop) {
                         return run_export(session_->over_kept(given, "model task recipe dictionary"), console, stop,
                                           session_->locator(renamed, console, stop));
                       },
                       Threads::may_start)
                       .native());
  }

  /// The text of benchmark.json.
  nb::str benchmark(const nb::dict& keys) const {
    return to_text(run([&, given = to_arguments(keys)](Console& console, const auto& stop) {
                     return run_benchmark(session_->over_kept(given, "model task recipe nms device threads"), console,
                                          stop, session_->locator());
                   }).report);
  }

  /// What `tercel inspect` prints.
  nb::str inspect(const nb::dict& keys) const {
    return to_text(run(
        [&, given = to_arguments(keys)](Console& console, const auto& stop) {
          return run_inspect(session_->over_kept(given, "model nms"), console, stop, session_->locator());
        },
        Threads::may_start));
  }

  nb::str fingerprint() const {
    return to_text(
        run([&](Console& /*console*/, const auto& /*stop*/) { return session_->fingerprint(); }, Threads::none));
  }

  const Session& session() const { return *session_; }

 private:
  template <class Mode>
  static std::invoke_result_t<Mode, Console&, std::stop_token> run(Mode mode, Threads threads = Threads::in_use) {
    Console console(queue_message);
    return run_long([&](const std::stop_token& stop) { return mode(console, stop); }, threads);
  }

  Owned<Session> session_;
};

}  // namespace

void bind_session(nb::module_& module) {
  nb::class_<PythonCall>(module, "Call", nb::is_weak_referenceable())
      .def("next", &PythonCall::next)
      .def("publish", &PythonCall::publish, "changed"_a.none())
      .def("close", &PythonCall::close)
      .def("folder", &PythonCall::folder);

  module.attr("kept_keys") = to_text(Session::kept_keys());
  nb::class_<PythonSession>(module, "Session")
      .def(nb::init<const nb::dict&>())
      .def("facts", &PythonSession::facts)
      .def("load", &PythonSession::load)
      .def("start", &PythonSession::start, "tracks"_a, "keys"_a, "items"_a, "planes"_a.noconvert().none(),
           "keeps_errors"_a, "new_names"_a)
      .def("forget_tracks", &PythonSession::forget_tracks)
      .def("fingerprint", &PythonSession::fingerprint)
      .def("network",
           [](const PythonSession& self, const nb::dict& keys) { return load_network(keys, self.session().locator()); })
      .def("kept", &PythonSession::kept)
      .def("val", &PythonSession::val)
      .def("export", &PythonSession::export_model)
      .def("benchmark", &PythonSession::benchmark)
      .def("inspect", &PythonSession::inspect);
}

}  // namespace tercel::python
