#include "serve/service.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "predict/dispatcher.h"
#include "serve/answers.h"
#include "serve/documents.h"
#include "serve/question.h"
#include "sinks/render/text_forms.h"
#include "spec/task.h"

namespace tercel {
namespace {

HttpResponse busy() { return refusal(HttpStatus::unavailable, "the server is busy, and its queue is full"); }

HttpStatus status_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::argument:
    case ErrorKind::input: return HttpStatus::bad_request;
    case ErrorKind::limit: return HttpStatus::content_too_large;
    case ErrorKind::unavailable: return HttpStatus::unsupported_media_type;  // The picture's codec is not installed.
    default: return HttpStatus::internal_error;
  }
}

/// What the server itself was told to use is allowed too.
QuestionLimits limits_for(const ServedModel& served, const ServeOptions& options) {
  constexpr int kMostDetections = 1000;
  constexpr int kTiledSide = 1024;
  const Size own = served.usual.predict.imgsz.value_or(served.model.imgsz());
  return {std::max({options.max_imgsz, own.width, own.height}),
          std::max({std::min(options.max_imgsz, kTiledSide), own.width, own.height}),
          std::max(kMostDetections, served.usual.predict.max_det.value_or(0))};
}

Outcome run(const Model& model, Question& question) {
  constexpr std::size_t kMostPages = 100;
  const Stopwatch watch;
  Outcome outcome;
  const auto note = [&](std::string_view warning) {
    if (std::ranges::count(outcome.warnings, warning) == 0) outcome.warnings.emplace_back(warning);
  };
  CallOptions options{.predict = question.settings.predict, .is_inline = true};
  options.predict.on_warning = note;
  Call call(model, std::move(options));
  std::ranges::for_each(call.first().unmet, note);  // A model warns of each only once, and every client should know.

  Dispatcher pages(std::move(call), Input(std::move(question.picture), question.name));
  while (std::optional<Result> page = pages.next()) {
    if (page->error) throw Error(*page->error);
    if (page->frame && std::cmp_greater(page->frame->count, kMostPages))
      fail(ErrorKind::limit, "{} has more than {} pages, which is the most for a request", question.name, kMostPages);
    if (!outcome.pages.empty()) page->image = {};  // Only a single page is ever drawn.
    outcome.pages.push_back(*std::move(page));
  }
  outcome.seconds = watch.elapsed() / 1000;
  return outcome;
}

}  // namespace

Service::Service(std::span<const ServedModel> models, const Guard& guard, const ServeOptions& options, Console* log)
    : models_(models),
      guard_(guard),
      options_(options),
      log_(log),
      queue_(std::ranges::max_element(models, {}, &ServedModel::workers)->workers, options.queue) {}

const ServedModel* Service::find_model(std::string_view name) const {
  const auto found = name.empty() ? models_.begin() : std::ranges::find(models_, name, &ServedModel::name);
  return found == models_.end() ? nullptr : &*found;
}

std::optional<HttpResponse> Service::screen(const HttpRequest& head) {
  if (std::optional<HttpResponse> refused = guard_.refuse_foreigner(head)) return refused;
  const Route* route = find_route(head.path).route;
  if (route == nullptr || route->needs_token()) {
    // The token may yet come as a field of the form.
    const bool may_bring_it =
        head.method == "POST" && lowercase(head.header("content-type")).find("form") != std::string::npos;
    if (const std::optional<HttpResponse> refused = guard_.refuse_without_token(head))
      return may_bring_it ? std::nullopt : refused;
  }
  if (std::optional<HttpResponse> refused = refuse_route(head)) return refused;
  return route != nullptr && route->predicts() && queue_.is_full() ? std::optional(busy()) : std::nullopt;
}

std::optional<HttpResponse> Service::refuse_route(const HttpRequest& head) const {
  const auto [route, name] = find_route(head.path);
  if (route == nullptr)
    return refusal(HttpStatus::not_found, fmt::format("there is no route {}. /openapi.json lists them", head.path));
  if (!route->allows(head.method)) {
    HttpResponse refused =
        refusal(HttpStatus::method_not_allowed, fmt::format("{} takes {}", route->path, route->method));
    refused.headers["Allow"] = route->method == "GET" ? "GET, HEAD" : route->method;
    return refused;
  }
  const ServedModel* served = find_model(name);
  if (served == nullptr)
    return refusal(HttpStatus::not_found, fmt::format("there is no model '{}'. /models lists them", name));
  if (route->endpoint == Endpoint::deepstack && !finds_objects(served->model.task())) {
    return refusal(HttpStatus::bad_request, fmt::format("DeepStack's routes give boxes, and the task of '{}' is {}",
                                                        served->name, to_string(served->model.task())));
  }
  return std::nullopt;
}

void Service::handle(HttpRequest& request, Reply reply) {
  const Route* route = find_route(request.path).route;
  std::optional<HttpResponse> refused;
  if (route == nullptr || route->needs_token()) refused = guard_.refuse_without_token(request);
  if (!refused) refused = refuse_route(request);
  if (refused || route == nullptr) return reply(std::move(refused).value());
  if (!route->predicts()) return reply(report(*route));

  const auto work = [this, &request, waiting = Stopwatch()](bool is_alone) {
    // A client that has given up, as Frigate does after 100 ms, must not hold up those behind it.
    constexpr double kMillisecondsToGiveUp = 100;
    if (waiting.elapsed() > kMillisecondsToGiveUp && request.is_abandoned())
      return refusal(HttpStatus::unavailable, "the client closed its connection while the request waited");
    return predict(request, is_alone);
  };
  if (!queue_.offer(work, reply)) reply(busy());
}

HttpResponse Service::report(const Route& route) const {
  switch (route.endpoint) {
    case Endpoint::health: return {.body = "{\"status\":\"ok\"}\n"};
    case Endpoint::metrics:
      return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics_.text(queue_.load(), log_.dropped())};
    case Endpoint::openapi: return {.body = describe_api(models_, guard_.has_token())};
    case Endpoint::models: return describe_models(models_);
    case Endpoint::deepstack_models: return deepstack_models(models_);
    default: return page_file(route.path);
  }
}

HttpResponse Service::predict(HttpRequest& request, bool is_alone) {
  const auto [route, name] = find_route(request.path);
  const ServedModel& served = *find_model(name);
  try {
    Question question = read_question(request, route->endpoint, served.defaults, limits_for(served, options_));
    const Settings& settings = question.settings;
    question.settings.predict.performance = is_alone ? served.when_alone : served.when_busy;
    Outcome outcome = run(served.model, question);
    outcome.seconds_alive = since_start_.elapsed() / 1000;
    for (const Result& page : outcome.pages) metrics_.count_picture(served.name, page.speed);

    HttpResponse response = [&] {
      if (route->endpoint == Endpoint::deepstack) return deepstack_answer(served, outcome);
      if (settings.predict.keep_image) return drawn_answer(served, outcome, settings);
      return hosted_answer(served, outcome, settings.answer);
    }();
    // What a picture says is the client's own, and stays out of the log.
    if (served.model.task() != Task::ocr) response.note = summary(outcome.pages.front(), served.model.names());
    return response;
  } catch (const std::exception&) {
    const Error error = current_error("");
    return refusal(status_for(error.kind()), error.what());
  }
}

void Service::record(const HttpRequest& head, const HttpResponse& response, double seconds) {
  const auto [route, name] = find_route(head.path);
  const ServedModel* served = route != nullptr && route->predicts() ? find_model(name) : nullptr;
  metrics_.count_request(route != nullptr ? route->path : "other", served != nullptr ? served->name : "",
                         response.status, seconds);
  log_.write(head, response, seconds);
}

}  // namespace tercel
