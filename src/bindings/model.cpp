// What Python's `YOLO` calls.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings/bindings.h"
#include "bindings/call.h"
#include "fetch/url.h"
#include "load/model_parts.h"

namespace tercel::python {
namespace {

using namespace nb::literals;

class PythonModel {
 public:
  explicit PythonModel(const nb::dict& keys) {
    const Arguments given = to_arguments(keys);
    const auto model = given.find("model");
    const bool is_remote = model != given.end() && is_url(model->second.spelling());
    // A process that can run no picture says so at once.
    const Threads threads = is_remote || was_forked_after_pictures() ? Threads::may_start : Threads::none;
    const auto open = [&](Console& console) { return std::make_unique<Session>(checked_arguments(given), console); };
    session_.reset(run_long(open, threads).release());
  }

  /// The task, the names, and how many layers a checkpoint has before its head.
  nb::tuple facts() const {
    const Model model = current().model;
    const auto [task, names] =
        run_long([&](Console& /*console*/) { return std::pair(model.task(), model.names()); }, Threads::none);
    const Stage& stage = parts_of(model).first();
    if (stage.is_compiled() && !has_lost_threads())
      without_gil([] {}, Threads::may_start);  // Notes that threads have started.
    return nb::make_tuple(to_string(task), to_texts(names), stage.file().layers.size());
  }

  /// Puts these keys in force, and raises if they name a device that cannot run the model.
  void load(const nb::dict& keys) {
    run_long(
        [&, given = to_arguments(keys)](Console& console) {
          const Session::Loaded loaded = session_->after(checked_arguments(given), console);
          // Only compiling shows that another device takes it. On the CPU that can wait, and so no thread starts.
          const Stage& stage = parts_of(loaded.model).first();
          if (!DeviceName::parse(stage.options().device).is_cpu()) stage.any_network();
          session_->keep(loaded);
          return true;
        },
        Threads::may_start);
  }

  std::unique_ptr<PythonCall> start(bool tracks, const nb::dict& keys, const nb::list& items,
                                    std::optional<Planes> planes, bool keeps_errors, const nb::dict& new_names) {
    return std::make_unique<PythonCall>(*session_, tracks ? Mode::track : Mode::predict, keys,
                                        CallSource(items, std::move(planes)), keeps_errors, new_names);
  }

  /// For single pictures of these sizes. Its keys for loading stay in force, as a call's do.
  void warmup(const nb::list& shapes, const nb::dict& keys) {
    std::vector<Size> pictures;
    for (const nb::handle shape : shapes) pictures.push_back(std::apply(size_of, nb::cast<Sides>(shape)));
    run_long(
        [&, given = to_arguments(keys)](Console& console) {
          const Arguments checked = checked_arguments(given);
          const Session::Loaded loaded = session_->after(checked, console);
          PredictOptions options = read_settings(Session::over_kept(checked, loaded.kept, Mode::predict), Mode::predict,
                                                 console, Caller::program)
                                       .predict;
          options.performance = options.performance.value_or(Performance::latency);
          options.class_names.clear();  // They change no work, and may be names that only Python knows.
          options.class_conf.clear();
          loaded.model.warmup(pictures, options);
          session_->keep(loaded);
          return true;
        },
        Threads::in_use);
    note_that_pictures_ran();
  }

  void forget_tracks() {
    without_gil([&] { session_->forget_tracks(); }, Threads::none);
  }

  /// The keys in force.
  nb::dict kept() const {
    nb::dict keys;
    for (const auto& [name, value] : current().kept) keys[name.c_str()] = to_path(value.text());
    return keys;
  }

  /// A digest of the model's files, as they were when it was opened.
  nb::str fingerprint() const { return to_text(parts_of(current().model).first().source()->fingerprint()); }

  nb::object network() const { return network_of(current().model); }

  nb::dict val(const nb::dict& keys, const nb::dict& new_names) const {
    const auto [outcome, model] = run_mode(Mode::val, keys, new_names, Threads::in_use, [](const Order& order) {
      return std::pair(run_val(order.model, order.settings, order.console), order.model);
    });
    return to_metrics(outcome, model);
  }

  nb::str export_model(const nb::dict& keys, const nb::dict& new_names) const {
    return to_path(run_mode(Mode::export_model, keys, new_names, Threads::may_start, [](const Order& order) {
      return run_export(order.model, order.settings, order.console).string();
    }));
  }

  /// The text of benchmark.json.
  nb::str benchmark(const nb::dict& keys) const {
    return to_text(run_mode(Mode::benchmark, keys, {}, Threads::in_use, [](const Order& order) {
      return run_benchmark(order.model, order.settings, order.arguments, order.console).report;
    }));
  }

  /// What `tercel inspect` prints.
  nb::str inspect(const nb::dict& keys) const {
    return to_text(run_mode(Mode::inspect, keys, {}, Threads::may_start,
                            [](const Order& order) { return run_inspect(order.model, order.settings); }));
  }

 private:
  /// What the function of a mode needs.
  struct Order {
    Model model;
    Settings settings;
    Arguments arguments;
    Console& console;
  };

  Session::Loaded current() const {
    std::optional<Session::Loaded> loaded;
    without_gil([&] { loaded = session_->current(); }, Threads::none);
    return std::move(loaded).value();
  }

  /// Runs a mode on the weights that are held, under its own keys over those in force.
  template <class Function>
  std::invoke_result_t<Function, Order> run_mode(Mode mode, const nb::dict& keys, const nb::dict& new_names,
                                                 Threads threads, Function function) const {
    const Arguments given = to_arguments(keys);
    const Renamed renamed = to_renamed(new_names);
    return run_long(
        [&](Console& console) {
          const auto [kept, model] = session_->current();
          const Arguments arguments = Session::over_kept(checked_arguments(given), kept, mode);
          Settings settings = read_settings(arguments, mode, console);
          if (!renamed.empty()) settings.load.names = names_of(model, renamed);
          return function(Order{model.with(settings.load), settings, arguments, console});
        },
        threads);
  }

  Owned<Session> session_;
};

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<PythonCall>(module, "Call", nb::is_weak_referenceable())
      .def("next", &PythonCall::next)
      .def("publish", &PythonCall::publish, "changed"_a.none())
      .def("close", &PythonCall::close)
      .def("folder", &PythonCall::folder);

  nb::class_<PythonModel>(module, "Model")
      .def(nb::init<const nb::dict&>())
      .def("facts", &PythonModel::facts)
      .def("load", &PythonModel::load)
      .def("start", &PythonModel::start, "tracks"_a, "keys"_a, "items"_a, "planes"_a.noconvert().none(),
           "keeps_errors"_a, "new_names"_a, nb::keep_alive<0, 1>())
      .def("warmup", &PythonModel::warmup)
      .def("forget_tracks", &PythonModel::forget_tracks)
      .def("fingerprint", &PythonModel::fingerprint)
      .def("network", &PythonModel::network)
      .def("kept", &PythonModel::kept)
      .def("val", &PythonModel::val)
      .def("export", &PythonModel::export_model)
      .def("benchmark", &PythonModel::benchmark)
      .def("inspect", &PythonModel::inspect);
}

}  // namespace tercel::python
