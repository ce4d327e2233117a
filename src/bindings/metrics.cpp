#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/bindings.h"
#include "bindings/convert.h"
#include "modes/modes.h"

namespace tercel::python {

nb::dict to_metrics(const Validated& outcome, const Model& model) {
  const Report& report = outcome.report;
  nb::list rows;
  for (const Report::Row& row : std::span(report.rows).subspan(1))
    rows.append(nb::make_tuple(row.label, to_text(row.name), row.counts, row.values));
  nb::dict areas;
  for (const CurveSet& set : report.curves) {
    nb::list of_classes;
    for (const Curves& curves : set.classes) of_classes.append(curves.areas);
    areas[set.kind.c_str()] = of_classes;
  }

  nb::dict metrics;
  metrics["values"] = report.metrics;
  metrics["fitness"] = report.fitness;
  metrics["columns"] = nb::make_tuple(report.count_names, report.value_names);
  metrics["rows"] = rows;
  metrics["areas"] = areas;
  metrics["confusion"] = report.confusion;
  metrics["speed"] = to_speeds(outcome.totals.mean);
  metrics["skipped"] = to_texts(outcome.skipped);
  metrics["task"] = to_string(model.task());
  metrics["names"] = to_texts(model.names());
  metrics["save_dir"] = to_path(outcome.folder.native());
  return metrics;
}

}  // namespace tercel::python
