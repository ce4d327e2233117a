#include "sinks/val_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/cores.h"
#include "base/json.h"
#include "base/ordered_workers.h"
#include "base/text.h"
#include "media/picture.h"
#include "sinks/render/plots.h"

namespace tercel {
namespace {

using OrderedJson = nlohmann::ordered_json;

struct Plot {
  std::string file;
  std::function<Image()> draw;
};

OrderedJson describe(const Report& report, const Report::Row& row) {
  OrderedJson entry = row.label < 0 ? OrderedJson::object() : OrderedJson{{"class", row.label}, {"name", row.name}};
  for (std::size_t i = 0; i < row.values.size(); ++i) entry[report.metrics[i].first] = row.values[i];
  if (row.label < 0) entry["fitness"] = report.fitness;
  if (!report.curves.empty()) {
    const CurveSet& boxes = report.curves.front();
    const Threshold best = row.label < 0 ? boxes.mean.best : boxes.classes.at(&row - report.rows.data() - 1).best;
    entry["best_conf"] = best.f1 > 0 ? OrderedJson(best.conf) : OrderedJson();
    entry["best_f1"] = best.f1;
  }
  for (std::size_t i = 0; i < row.counts.size(); ++i) entry[lowercase(report.count_names[i])] = row.counts[i];
  return entry;
}

Image plot_curves(const CurveSet& set, std::vector<double> Curves::* part, const std::string& y) {
  const bool is_by_recall = part == &Curves::precision_by_recall;
  const std::string x = is_by_recall ? "Recall" : "Confidence";
  std::vector<PlotLine> lines;
  const auto add = [&](const Curves& curves) {
    lines.push_back({is_by_recall ? fmt::format("{} {:.3f}", curves.name, curves.area) : curves.name, curves.*part});
  };
  std::ranges::for_each(set.classes, add);
  add(set.mean);
  if (is_by_recall) lines.back().name += " mAP50";
  if (part == &Curves::f1)
    lines.back().name += fmt::format(" {:.2f} at {:.3f}", std::ranges::max(set.mean.f1), set.mean.best.conf);
  return plot_lines({fmt::format("{}: {}-{} curve", set.kind, y, x), x, y}, lines);
}

/// Those with the most labels, and then the most detections, in their own order.
std::vector<int> classes_to_plot(const Confusion& confusion, int background) {
  constexpr std::size_t kMost = 100;
  std::map<int, std::pair<std::int64_t, std::int64_t>> counts;
  for (const auto& [cell, count] : confusion) {
    counts[cell.second].first += count;
    counts[cell.first].second += count;
  }
  std::vector<int> labels;
  labels.reserve(counts.size());
  for (const auto& [label, count] : counts) labels.push_back(label);
  std::ranges::stable_sort(labels, std::greater{},
                           [&](int label) { return std::pair(label == background, counts[label]); });
  labels.resize(std::min(labels.size(), kMost));
  std::ranges::sort(labels);
  return labels;
}

Image plot_confusion(const Confusion& confusion, Names names, std::optional<float> conf, bool as_shares) {
  const auto background = static_cast<int>(names.size());
  const std::vector<int> labels = classes_to_plot(confusion, background);
  std::map<int, double> totals;  // By true label.
  for (const auto& [cell, count] : confusion) totals[cell.second] += static_cast<double>(count);
  std::vector<std::string> shown;
  std::vector<double> cells;
  for (const int predicted : labels) {
    shown.push_back(predicted == background ? "background" : names[predicted]);
    for (const int truth : labels) {
      const auto cell = confusion.find({predicted, truth});
      cells.push_back(cell == confusion.end() ? 0
                                              : static_cast<double>(cell->second) / (as_shares ? totals[truth] : 1));
    }
  }
  const std::string title = fmt::format("Confusion matrix{}{}", conf ? fmt::format(" at conf={}", *conf) : "",
                                        as_shares ? ", normalised" : "");
  return plot_matrix({title, "True", "Predicted"}, shown, cells, as_shares ? 2 : 0);
}

}  // namespace

void save_metrics(const Report& report, const Speed& mean, std::span<const std::string> skipped,
                  const RunFolder& folder) {
  OrderedJson json = describe(report, report.rows.front());
  json["speed"] = {{"preprocess", mean.preprocess}, {"inference", mean.inference}, {"postprocess", mean.postprocess}};
  json["skipped"] = skipped;
  json["classes"] = OrderedJson::array();
  for (const Report::Row& row : std::span(report.rows).subspan(1)) json["classes"].push_back(describe(report, row));
  for (const PictureReport& picture : report.pictures) {
    const auto [hits, false_boxes, misses] = picture.at_best;
    json["pictures"].push_back({{"path", picture.path}, {"tp", hits}, {"fp", false_boxes}, {"fn", misses}});
  }
  folder.write(folder.path() / "metrics.json", dumped(json, 2) + '\n');
}

void save_plots(const Report& report, Names names, std::optional<float> conf, const RunFolder& folder) {
  std::vector<Plot> plots;
  if (!report.confusion.empty()) {
    plots.push_back({"confusion_matrix.png", [&] { return plot_confusion(report.confusion, names, conf, false); }});
    plots.push_back(
        {"confusion_matrix_normalized.png", [&] { return plot_confusion(report.confusion, names, conf, true); }});
  }
  for (const CurveSet& set : report.curves) {
    plots.push_back(
        {set.kind + "PR_curve.png", [&] { return plot_curves(set, &Curves::precision_by_recall, "Precision"); }});
    plots.push_back({set.kind + "P_curve.png", [&] { return plot_curves(set, &Curves::precision, "Precision"); }});
    plots.push_back({set.kind + "R_curve.png", [&] { return plot_curves(set, &Curves::recall, "Recall"); }});
    plots.push_back({set.kind + "F1_curve.png", [&] { return plot_curves(set, &Curves::f1, "F1"); }});
  }
  OrderedWorkers<std::string> workers(available_cores(), plots.size());
  for (const Plot& plot : plots) workers.submit([&] { return encode_png(plot.draw()); });
  for (const Plot& plot : plots) folder.write(folder.path() / plot.file, workers.take());
}

}  // namespace tercel
