// What a Model does. load/model.cpp has how it comes to be.

#include "fetch/url.h"
#include "predict/dispatcher.h"
#include "predict/regions.h"
#include "preprocess/preprocess.h"

namespace tercel {

Results Model::predict(Source source, const PredictOptions& options) const {
  return Results(std::make_unique<Dispatcher>(Call(*this, {options}), std::move(source)));
}

Results Model::track(Source source, const PredictOptions& options, const TrackerOptions& tracker) const {
  return Results(std::make_unique<Dispatcher>(Call(*this, {options, tracker}), std::move(source)));
}

Result Model::predict_one(Input picture, const PredictOptions& options) const {
  const std::string name = public_name(picture.name());
  std::optional<Result> result =
      Dispatcher(Call(*this, {.predict = options, .is_inline = true}), std::move(picture)).next();
  if (options.stop.stop_requested()) fail(ErrorKind::stopped, "the prediction was stopped");
  if (!result) fail(ErrorKind::input, "{}: the video has fewer than vid_stride={} frames", name, options.vid_stride);
  if (result->error) throw Error(*result->error);
  return *std::move(result);
}

std::vector<Result> Model::predict_regions(const Image& picture, const std::vector<Region>& regions,
                                           const PredictOptions& options) const {
  const Call call(*this, {options});
  if (call.recognizer) fail(ErrorKind::argument, "regions are for a model of one stage, such as a recogniser alone");
  if (options.blur != Blur::none) fail(ErrorKind::argument, "blur is for whole pictures, and not for regions");
  return tercel::predict_regions(picture, regions, call.first());
}

void Model::warmup(const std::vector<Size>& pictures, const PredictOptions& options) const {
  const Call call(*this, {options});
  const Step& step = call.first();
  std::vector<Shape> shapes;
  for (const Size picture : pictures) {
    const Shape shape = step.network->input_shape(step.recipe, step.batch, plan_input(step.recipe, picture).size());
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  step.network->program().warm_up(shapes);
}

Results::Results(std::unique_ptr<Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}
Results::Results(Results&& other) noexcept = default;
Results& Results::operator=(Results&& other) noexcept = default;
Results::~Results() = default;

std::optional<Result> Results::next() { return dispatcher_ ? dispatcher_->next() : std::nullopt; }

Results::Iterator& Results::Iterator::operator++() {
  results_->current_ = {};  // First, so that its picture is freed while the next is awaited.
  if (std::optional<Result> result = results_->next()) {
    results_->current_ = std::move(*result);
  } else {
    results_ = nullptr;
  }
  return *this;
}

}  // namespace tercel
