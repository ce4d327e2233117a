#pragma once

#include <map>

#include "backends/shared_program.h"
#include "cuda/processor.h"
#include "sparse/split.h"

namespace tercel {

/// One graph of a model, compiled: whole, or as a trunk and a sparse head. It is safe to share between threads.
class Network {
 public:
  struct Speedups {
    bool sparse_head = false;
    bool gpu_kernels = false;  ///< For the work before and after the inference.
  };

  /// Takes those of the speed-ups that suit the model and the device.
  Network(const ModelFile& file, Metadata metadata, CompileSettings settings, Speedups allowed);

  const ModelInfo& info() const { return info_; }
  const SharedProgram& program() const { return *program_; }
  /// The shape of an inference on this many pictures. A fixed batch keeps its size.
  Shape input_shape(const Recipe& recipe, std::size_t pictures, Size size) const;

  /// Fills in what the task gives for one picture of a batch, from the program's outputs.
  void postprocess(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
                   Result& result) const;

  /// Null unless the work before and after the inference is to be done on this GPU.
  std::shared_ptr<cuda::Processor> processor_on(const gpu::Device& device) const;

  void warm_up(std::span<const Shape> inputs) const;

 private:
  const SharedProgram& dense_part(std::size_t part) const;
  SparseHead::DenseRoute dense_route() const;

  CompileSettings settings_;
  std::optional<SplitModel> split_;
  std::unique_ptr<SharedProgram> program_;
  ModelInfo info_;
  bool uses_kernels_;
  mutable Pool<cuda::Processor> processors_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, SharedProgram> dense_parts_;  // Each is compiled when it is first used.
};

}  // namespace tercel
