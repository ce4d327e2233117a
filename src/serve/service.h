#pragma once

#include <span>

#include "base/stopwatch.h"
#include "serve/guard.h"
#include "serve/metrics.h"
#include "serve/request_log.h"
#include "serve/routes.h"
#include "serve/served_model.h"
#include "serve/work_queue.h"

namespace tercel {

/// Takes each request to its answer. Predictions go through a queue, and all else is answered at once, so that a busy
/// server still reports its health. Nothing is kept from one request to the next but the metrics.
class Service final : public HttpHandler {
 public:
  /// All of these must outlive it. `log` may be null.
  Service(std::span<const ServedModel> models, const Guard& guard, const ServeOptions& options, Console* log);

  std::optional<HttpResponse> screen(const HttpRequest& head) override;
  bool knows(const HttpRequest& head) const override { return !guard_.refuse_without_token(head); }
  void handle(HttpRequest& request, Reply reply) override;
  void record(const HttpRequest& head, const HttpResponse& response, double seconds) override;

 private:
  /// Null if there is none of that name. An empty name is the first.
  const ServedModel* find_model(std::string_view name) const;
  std::optional<HttpResponse> refuse_route(const HttpRequest& head) const;
  HttpResponse report(const Route& route) const;
  HttpResponse predict(HttpRequest& request, bool is_alone);

  const std::span<const ServedModel> models_;
  const Guard& guard_;
  const ServeOptions& options_;
  const Stopwatch since_start_;
  ServerMetrics metrics_;
  RequestLog log_;
  WorkQueue queue_;  // Last, so that its threads end while the rest still exists.
};

}  // namespace tercel
