#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "formats/model_file.h"
#include "media/frames.h"
#include "pipeline/job.h"
#include "tercel/result.h"

namespace tercel {

/// What a Model is: a compiled program, what is known of it, and the way of one batch through it. It is safe to share
/// between threads.
class Predictor {
 public:
  /// Compiles the model. Unless it was imported, a trial run shows what its outputs mean. `name` is for warnings.
  Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name);

  const ModelInfo& info() const { return info_; }
  const std::string& runtime() const { return runtime_; }
  int streams() const { return plain_->program().streams(); }

  /// Checks a call's options, and warns once for each that this model cannot honour.
  Job plan(const PredictOptions& options) const;

  /// Takes frames from file to result, one result for each. A failure becomes the `error` of the frames it hits.
  std::vector<Result> predict(std::vector<Frame> frames, const Job& job) const;

 private:
  void run_batch(std::span<Result* const> batch, const Job& job) const;

  std::string runtime_;
  std::shared_ptr<const Executable> plain_;
  std::optional<Variants> variants_;  // Of a checkpoint.
  ModelInfo info_;
  mutable std::mutex warned_mutex_;
  mutable std::set<std::string> warned_;
};

}  // namespace tercel
