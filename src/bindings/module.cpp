#include <nanobind/stl/string_view.h>

#include "base/text.h"
#include "bindings/bindings.h"
#include "bindings/convert.h"
#include "bindings/interpreter.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"
#include "media/files.h"
#include "tercel/version.h"

namespace tercel::python {
namespace {

/// The annotated model, and each node at which inference stopped.
nb::tuple annotated(const nb::bytes& onnx, std::int64_t int_max, bool auto_merge, bool guess_output_rank, int verbose) {
  Console console(queue_message);
  const std::string_view given(onnx.c_str(), onnx.size());
  const auto [model, stops] = run_long(
      [&](const std::stop_token& /*stop*/) {
        GraphModel graph = read_onnx(given);
        const Inference inference = infer_shapes(
            graph, {{auto_merge, int_max, guess_output_rank}, verbose, [&](const auto& line) { console.line(line); }});
        annotate(graph, inference);
        return std::pair(write_onnx(graph), inference.stops);
      },
      Threads::none);
  return nb::make_tuple(nb::bytes(model.data(), model.size()), to_texts(stops));
}

nb::list files_of(const nb::bytes& location) {
  const std::string text = to_string(location);
  nb::list files;
  for (const std::string& file : run_long([&](const auto& /*stop*/) { return find_files(text); }, Threads::none))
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
  module.def("find_files", files_of);
  bind_interpreter(module);
  bind_results(module);
  bind_tracker(module);
  bind_session(module);
  bind_backend(module);
  bind_geometry(module);
}
