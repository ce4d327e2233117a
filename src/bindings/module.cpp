#include <nanobind/stl/string_view.h>

#include "base/text.h"
#include "bindings/bindings.h"
#include "bindings/convert.h"
#include "bindings/interpreter.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"
#include "keys/table.h"
#include "keys/ultralytics.h"
#include "media/files.h"
#include "tercel/version.h"

namespace tercel::python {
namespace {

/// The annotated model, and each node at which inference stopped.
nb::tuple annotated(const nb::bytes& onnx, std::int64_t int_max, bool auto_merge, bool guess_output_rank, int verbose) {
  const std::string_view given(onnx.c_str(), onnx.size());
  const auto [model, stops] = run_long(
      [&](Console& console) {
        GraphModel graph = read_onnx(given);
        const Inference inference = infer_shapes(
            graph, {{auto_merge, int_max, guess_output_rank}, verbose, [&](const auto& line) { console.line(line); }});
        annotate(graph, inference);
        return std::pair(write_onnx(graph), inference.stops);
      },
      Threads::none);
  return nb::make_tuple(nb::bytes(model.data(), model.size()), to_texts(stops));
}

/// The table's rows for one mode: each key's name, Python type and help, and whether it stays in force.
nb::list rows_of(const nb::bytes& mode_name) {
  const auto mode = static_cast<Mode>(Value::scalar(to_string(mode_name)).choice(kModeNames));
  nb::list rows;
  const auto add = [&](std::string_view name, const Key& key, std::string_view type, std::string_view help) {
    rows.append(nb::make_tuple(to_text(name), to_text(type), to_text(help), key.has(Key::loads)));
  };
  for (const Key& key : keys_of(mode)) add(key.name, key, key.field.python_type, key.help);
  for (const auto& [name, successor] : old_spellings()) {
    if (const Key* key = find_key(successor, mode))
      add(name, *key, key->field.is_switch || key->has(Key::loads) ? "bool" : "int",
          fmt::format("An old spelling of {}", successor));
  }
  return rows;
}

nb::list files_of(const nb::bytes& location) {
  const std::string text = to_string(location);
  nb::list files;
  for (const std::string& file : run_long([&](Console& /*console*/) { return find_files(text); }, Threads::none))
    files.append(nb::bytes(file.data(), file.size()));
  return files;
}

}  // namespace
}  // namespace tercel::python

NB_MODULE(_core, module) {  // NOLINT: nanobind's own names.
  using namespace tercel::python;
  nb::set_leak_warnings(false);  // A daemon thread's objects are never freed.
  module.attr("version") = tercel::version();
  module.def("infer_shapes", annotated);
  module.def("keys_of", rows_of);
  module.def("find_files", files_of);
  bind_interpreter(module);
  bind_results(module);
  bind_tracker(module);
  bind_output(module);
  bind_canvas(module);
  bind_model(module);
  bind_backend(module);
  bind_geometry(module);
}
