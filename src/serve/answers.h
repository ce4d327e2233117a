#pragma once

#include <span>

#include "http/http.h"
#include "serve/served_model.h"

namespace tercel {

/// What a model made of a request's picture.
struct Outcome {
  std::vector<Result> pages;  ///< At least one. Only OCR has more, for a scan.
  std::vector<std::string> warnings;
  double seconds = 0;
  double seconds_alive = 0;  ///< Of the server.
};

/// In the form of Ultralytics' hosted API.
HttpResponse hosted_answer(const ServedModel& served, const Outcome& outcome, const AnswerOptions& options);
HttpResponse deepstack_answer(const ServedModel& served, const Outcome& outcome);
HttpResponse drawn_answer(const ServedModel& served, const Outcome& outcome, const Settings& settings);

HttpResponse describe_models(std::span<const ServedModel> models);
HttpResponse deepstack_models(std::span<const ServedModel> models);

}  // namespace tercel
