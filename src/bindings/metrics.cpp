#include "bindings/metrics.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tercel::python {

nb::dict to_metrics(const Validated& outcome) {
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
  metrics["speed"] = to_speeds(outcome.speed);
  metrics["skipped"] = to_texts(outcome.skipped);
  return metrics;
}

nb::dict to_speeds(const Speed& speed) {
  nb::dict speeds;
  speeds["preprocess"] = speed.preprocess;
  speeds["inference"] = speed.inference;
  speeds["postprocess"] = speed.postprocess;
  return speeds;
}

}  // namespace tercel::python
