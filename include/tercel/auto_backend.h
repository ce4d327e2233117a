#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tercel/api.h"
#include "tercel/model.h"

namespace tercel {

/// Batch, channels, height and width.
using InputShape = std::array<std::int64_t, 4>;

/// One output of a network, row-major, with the batch first.
struct DenseOutput {
  std::vector<std::int64_t> shape;
  std::vector<float> values;
};

/// As in PredictOptions, and like those for checkpoints only.
struct ForwardOptions {
  bool augment = false;
  /// The one output is then [batch, values].
  std::vector<int> embed{};  // NOLINT(readability-redundant-member-init): as in options.h.
  /// Gets those of the first picture, unless it is null.
  std::vector<FeatureMap>* feature_maps = nullptr;
};

/// A model's network alone, for those who bring their own pre- and postprocessing. Like a Model it is immutable and
/// cheap to copy, and any number of threads may use it at once.
class TERCEL_API AutoBackend {
 public:
  /// As `Model::load`.
  static AutoBackend load(const std::filesystem::path& location, const LoadOptions& options = {});

  /// The network of a model that is already open.
  explicit AutoBackend(Model model);

  /// Takes NCHW floats, for Ultralytics' models RGB from 0 to 1, in a batch of any size. The outputs have one form for
  /// every format: dequantised, with coordinates in the input's pixels (a DETR's stay in 0..1), maps as NCHW, and the
  /// prototypes of masks last. Throws an Error of kind `argument` for a shape that the model cannot take.
  std::vector<DenseOutput> forward(std::span<const float> input, const InputShape& shape,
                                   const ForwardOptions& options = {}) const;

  /// As `Model::warmup`.
  void warmup(const InputShape& shape) const;

  Task task() const;
  const std::vector<std::string>& names() const;
  Size imgsz() const;
  int channels() const;
  /// That an input's sides must be multiples of.
  int stride() const;
  /// Whether it takes or computes 16-bit floats, and whether the file has its channels last. `forward` converts both.
  bool fp16() const;
  bool nhwc() const;

 private:
  Model model_;
};

}  // namespace tercel
