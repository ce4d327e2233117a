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
  nb::dict kinds;
  for (const CurveSet& set : report.curves) {
    nb::list of_classes;
    for (const Curves& curves : set.classes)
      of_classes.append(
          nb::make_tuple(curves.areas, curves.precision_by_recall, curves.f1, curves.precision, curves.recall));
    nb::list of_pictures;
    for (const PictureReport& picture : report.pictures) {
      const auto [hits, false_boxes, misses] = picture.by_kind.at(&set - report.curves.data());
      of_pictures.append(nb::make_tuple(to_path(picture.path), hits, false_boxes, misses));
    }
    kinds[set.kind.c_str()] = nb::make_tuple(of_classes, of_pictures);
  }

  nb::dict metrics;
  metrics["values"] = report.metrics;
  metrics["fitness"] = report.fitness;
  metrics["columns"] = nb::make_tuple(report.count_names, report.value_names);
  metrics["rows"] = rows;
  metrics["kinds"] = kinds;
  metrics["confusion"] = report.confusion;
  metrics["speed"] = to_speeds(outcome.totals.mean);
  metrics["skipped"] = to_texts(outcome.skipped);
  metrics["task"] = to_string(model.task());
  metrics["names"] = to_texts(model.names());
  metrics["save_dir"] = to_path(outcome.folder.native());
  return metrics;
}

}  // namespace tercel::python
