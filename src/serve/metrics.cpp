#include "serve/metrics.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"

namespace tercel {
namespace {

/// In quotes. Without control characters, JSON escapes text as Prometheus does.
std::string label(std::string_view text) { return dumped(nlohmann::json(printable(text))); }

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help);
}

std::string single(std::string_view name, std::string_view type, std::string_view help, std::size_t value) {
  return fmt::format("{}{} {}\n", heading(name, type, help), name, value);
}

}  // namespace

void ServerMetrics::count_request(std::string_view route, const std::string& model, HttpStatus status, double seconds) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{route, model, status}];
  if (model.empty() || status != HttpStatus::ok) return;
  OfModel& counts = models_[model];
  ++counts.answers;
  counts.seconds += seconds;
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) counts.at_most[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
}

void ServerMetrics::count_picture(const std::string& model, const Speed& speed) {
  const std::scoped_lock lock(mutex_);
  OfModel& counts = models_[model];
  ++counts.pictures;
  counts.speed += speed;
}

std::string ServerMetrics::text(WorkQueue::Load load, std::size_t dropped_log_lines) const {
  std::string requests = heading("tercel_requests_total", "counter", "Requests that were answered.");
  std::string durations =
      heading("tercel_request_duration_seconds", "histogram", "From a prediction's first line to its answer.");
  std::string pictures = heading("tercel_pictures_total", "counter", "Pictures that were predicted.");
  std::string stages = heading("tercel_stage_seconds_total", "counter", "Time spent on those pictures.");

  const std::scoped_lock lock(mutex_);
  for (const auto& [labels, count] : requests_) {
    const auto& [route, model, status] = labels;
    requests += fmt::format("tercel_requests_total{{route={},model={},status=\"{}\"}} {}\n", label(route), label(model),
                            static_cast<int>(status), count);
  }
  for (const auto& [name, counts] : models_) {
    const std::string model = fmt::format("model={}", label(name));
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) {
      durations += fmt::format("tercel_request_duration_seconds_bucket{{{},le=\"{}\"}} {}\n", model, kBucketSeconds[i],
                               counts.at_most[i]);
    }
    durations += fmt::format(
        "tercel_request_duration_seconds_bucket{{{0},le=\"+Inf\"}} {1}\n"
        "tercel_request_duration_seconds_sum{{{0}}} {2}\n"
        "tercel_request_duration_seconds_count{{{0}}} {1}\n",
        model, counts.answers, counts.seconds);
    pictures += fmt::format("tercel_pictures_total{{{}}} {}\n", model, counts.pictures);
    const Speed& speed = counts.speed;
    for (const auto& [stage, milliseconds] : {std::pair("decode", speed.decode),
                                              {"preprocess", speed.preprocess},
                                              {"inference", speed.inference},
                                              {"postprocess", speed.postprocess}})
      stages += fmt::format("tercel_stage_seconds_total{{{},stage=\"{}\"}} {}\n", model, stage, milliseconds / 1000);
  }
  return requests + durations + pictures + stages +
         single("tercel_requests_waiting", "gauge", "Requests in the queue.", load.waiting) +
         single("tercel_requests_running", "gauge", "Requests that are being predicted.", load.running) +
         single("tercel_log_lines_dropped_total", "counter", "Lines that the log's reader had no room for.",
                dropped_log_lines);
}

}  // namespace tercel
