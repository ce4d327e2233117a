#include "tercel/model.h"

#include "base/error.h"
#include "pipeline/locate.h"
#include "pipeline/regions.h"
#include "pipeline/run.h"
#include "pipeline/track.h"

namespace tercel {

Model Model::load(const std::filesystem::path& location, const LoadOptions& options) {
  return Model(Predictor::load(location, options));
}

Model Model::load(std::span<const std::uint8_t> bytes, const LoadOptions& options) {
  constexpr std::string_view kName = "the model in memory";
  const auto predictor = concerning(kName, ErrorKind::model, [&] {
    return std::make_shared<Predictor>(open_model(bytes, open_options(options)), options, kName, false);
  });
  predictor->require_recipe();
  return Model(predictor);
}

Results Model::predict(Source source, const PredictOptions& options) const {
  return Results(std::make_unique<Run>(plan_work(predictor_, options), std::move(source)));
}

Results Model::track(Source source, const PredictOptions& options, const TrackerOptions& tracker) const {
  Work work = plan_tracking(predictor_, options, std::make_shared<Trackers>(tracker), tracker.persist);
  return Results(std::make_unique<Run>(std::move(work), std::move(source)));
}

Result Model::predict_one(Input picture, const PredictOptions& options) const {
  return run_one(plan_work(predictor_, options), std::move(picture));
}

std::vector<Result> Model::predict_regions(const Image& picture, const std::vector<Region>& regions,
                                           const PredictOptions& options) const {
  return tercel::predict_regions(picture, regions, predictor_->plan(options));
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
