#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "pipeline/executable.h"
#include "pipeline/stages_pool.h"
#include "sparse/split.h"
#include "spec/candidates.h"
#include "tercel/result.h"

namespace tercel {

/// Whether a head may be computed only where it finds something, or has to give all its outputs.
enum class Head : std::uint8_t { sparse, dense };

/// What a Model's options come to, for each of its graphs.
struct RunSettings {
  CompileSettings compile;
  bool speedups = true;
  Head head = Head::sparse;
};

/// One graph of a model, ready to run from an input to a picture's results: whole, or as a trunk and a sparse head.
/// It is safe to share between threads.
class Runner {
 public:
  /// `metadata` is the file's, completed by the caller. Only `may_split` allows the sparse head.
  Runner(const ModelFile& file, Metadata metadata, RunSettings settings, bool may_split);

  const ModelInfo& info() const { return info_; }
  const Executable& executable() const { return *executable_; }

  /// Fills in what the task gives for one picture of a batch, from the executable's outputs.
  void finish(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
              Result& result) const;

  /// Null unless the work before and after the network is to be done on this GPU.
  std::shared_ptr<cuda::Stages> stages_on(const gpu::Device& device) const;

  void warm_up(std::span<const Shape> inputs) const;

 private:
  const Executable& dense_part(std::size_t part) const;
  SparseHead::DenseRoute dense_route() const;

  RunSettings settings_;
  std::optional<SplitModel> split_;
  std::unique_ptr<Executable> executable_;
  ModelInfo info_;
  bool uses_kernels_;
  mutable StagesPool stages_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::unique_ptr<Executable>> dense_parts_;  // Each is compiled when it is first used.
};

}  // namespace tercel
