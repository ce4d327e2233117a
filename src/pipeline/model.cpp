#include "tercel/model.h"

#include "base/error.h"
#include "fetch/url.h"
#include "pipeline/locate.h"
#include "pipeline/run.h"

namespace tercel {

Model Model::load(const std::filesystem::path& location, const LoadOptions& options) {
  const std::string name = public_name(location.string());
  return concerning(name, ErrorKind::model, [&] {
    return Model(std::make_shared<Predictor>(locate_model(location, options).file, options, name, true));
  });
}

Model Model::load(std::span<const std::uint8_t> bytes, const LoadOptions& options) {
  constexpr std::string_view kName = "the model in memory";
  return concerning(kName, ErrorKind::model, [&] {
    return Model(std::make_shared<Predictor>(open_model(bytes, open_options(options)), options, kName, false));
  });
}

Results Model::predict(Source source, const PredictOptions& options) const {
  return Results(std::make_unique<Run>(predictor_, std::move(source), options));
}

Result Model::predict_one(Input picture, const PredictOptions& options) const {
  const Job job = predictor_->plan(options);
  const std::string name = public_name(picture.name());
  std::optional<Frame> frame = FrameReader(std::move(picture), read_options(job, options)).next();
  std::vector<Frame> frames;
  if (frame) frames.push_back(std::move(*frame));
  std::vector<Result> results = predictor_->predict(std::move(frames), job);
  if (job.stop.stop_requested()) fail(ErrorKind::stopped, "the prediction was stopped");
  if (results.empty())
    fail(ErrorKind::input, "{}: the video has fewer than vid_stride={} frames", name, options.vid_stride);
  if (const std::optional<Error>& error = results.front().error) throw Error(*error);
  return std::move(results.front());
}

void Model::warmup(const std::vector<Size>& pictures, const PredictOptions& options) const {
  Predictor::warm_up(pictures, predictor_->plan(options));
}

Task Model::task() const { return predictor_->info().head.task; }

const std::vector<std::string>& Model::names() const { return predictor_->info().names; }

Size Model::imgsz() const { return predictor_->info().recipe.size; }

int Model::channels() const { return predictor_->info().recipe.channels(); }

std::string Model::runtime() const { return predictor_->runtime(); }

Results::Results(std::unique_ptr<Run> run) : run_(std::move(run)) {}
Results::Results(Results&& other) noexcept = default;
Results& Results::operator=(Results&& other) noexcept = default;
Results::~Results() = default;

std::optional<Result> Results::next() { return run_ ? run_->next() : std::nullopt; }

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
