#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "pipeline/job.h"
#include "pipeline/locate.h"
#include "tercel/result.h"

namespace tercel {

/// What a Model is: a compiled program, what is known of it, and the way of one batch through it. It is safe to share
/// between threads.
class Predictor {
 public:
  /// Compiles the model. `name` is for warnings. Only with `may_cache` is anything kept on disk.
  Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name, bool may_cache,
            Head head = Head::sparse);

  /// From all that `Model::load` takes as a location.
  static std::shared_ptr<const Predictor> load(const fs::path& location, const LoadOptions& options,
                                               const Locator& locate = locate_model);

  const ModelInfo& info() const { return plain_->info(); }
  /// What its file says.
  const Metadata& stated() const { return plain_->executable().file().metadata; }
  std::string runtime() const { return plain_->executable().runtime(); }
  Placement placement() const { return plain_->executable().placement(); }

  /// Throws for a classifier whose recipe is unknown. Such a one can be described, and cannot predict.
  void require_recipe() const;

  /// Checks a call's options, compiles the variant that they need, and warns once for each that cannot be honoured.
  Job plan(const PredictOptions& options, Preparation preparation = Preparation::as_saved) const;

  /// The same for pictures that go into the network as they are: float32, NCHW. Throws an Error of kind `argument`
  /// that says what the model takes, if it cannot take their shape.
  Job plan_planes(const Tensor& planes, PredictOptions options) const;

  /// Completes the results that have their `image`. A failure becomes the `error` of those it hits.
  void predict(std::span<Result> results, const Job& job) const;

  static void warm_up(std::span<const Size> pictures, const Job& job);

 private:
  Job plan_freed(Job job, const PredictOptions& options, Preparation preparation) const;
  void suggest_rect(const ImageInfo& square, const Job& job) const;

  std::shared_ptr<const Runner> plain_;
  std::optional<Error> refusal_;
  std::optional<Variants> variants_;
  mutable std::atomic<bool> may_suggest_rect_ = false;
  mutable std::mutex mutex_;
  mutable std::set<std::string> warned_;
};

}  // namespace tercel
