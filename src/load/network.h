#pragma once

#include "backends/shared_program.h"
#include "cuda/processor.h"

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
  ~Network();

  const ModelInfo& info() const { return info_; }
  const SharedProgram& program() const { return *program_; }
  /// The shape of an inference on this many pictures. A fixed batch keeps its size.
  Shape input_shape(const Recipe& recipe, std::size_t pictures, Size size) const;

  /// Fills in what the task gives for one picture of a batch, from the program's outputs.
  void postprocess(const std::vector<Tensor>& outputs, int picture, int batch, const Selection& selection,
                   Result& result) const;

  /// Null unless the work before and after the inference is to be done on this GPU.
  std::shared_ptr<cuda::Processor> processor_on(const gpu::Device& device) const;

 private:
  struct Head;

  std::unique_ptr<const Head> head_;  // Null unless it is sparse.
  std::unique_ptr<SharedProgram> program_;
  std::unique_ptr<SharedProgram> tail_;  // After the sparse head, for an export that holds its NMS.
  ModelInfo info_;
  bool uses_kernels_;
  mutable Pool<cuda::Processor> processors_;
};

}  // namespace tercel
