#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "http/http.h"
#include "serve/work_queue.h"
#include "tercel/result.h"

namespace tercel {

/// What a server has done. Its labels are routes and models' names, never a request's own text, so it does not grow.
/// Safe from any thread.
class ServerMetrics {
 public:
  /// `model` is empty for a route without one.
  void count_request(std::string_view route, const std::string& model, HttpStatus status, double seconds);
  void count_picture(const std::string& model, const Speed& speed);

  /// In Prometheus' text format.
  std::string text(WorkQueue::Load load, std::size_t dropped_log_lines) const;

 private:
  static constexpr auto kBucketSeconds = std::to_array({0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0});

  struct OfModel {
    std::array<std::uint64_t, kBucketSeconds.size()> at_most{};
    std::uint64_t answers = 0;
    double seconds = 0;
    std::uint64_t pictures = 0;
    Speed speed;
  };

  mutable std::mutex mutex_;
  std::map<std::tuple<std::string_view, std::string, HttpStatus>, std::uint64_t> requests_;
  std::map<std::string, OfModel> models_;
};

}  // namespace tercel
