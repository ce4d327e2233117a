#pragma once

#include "load/stage.h"

namespace tercel {

struct Tiling {
  Size size;
  float overlap = 0;
  int shrinks_by = 0;  ///< Pixels at a time, for as long as tiles still overlap that much (0 keeps their size).
};

/// One stage's part in a call: its network, and the call's options checked and fitted to it.
struct Step {
  std::shared_ptr<const Network> network;
  Variant variant;
  Recipe recipe;
  Selection selection;
  std::size_t batch = 1;  ///< Pictures that are worked on together.
  std::optional<Tiling> tiling;
  Tensor planes;  ///< If it has elements: the pictures as the network gets them, by input, in place of their pixels.
  bool keep_image = false;
  bool may_suggest_rect = false;  ///< The export is padded to a square only because the call did not say otherwise.
  std::stop_token stop;
  std::vector<std::string> unmet;  ///< A sentence for each option that it does not honour.

  const ModelInfo& info() const { return network->info(); }
};

enum class Use : std::uint8_t {
  pictures,
  without_transforms,  ///< A classifier's saved transforms are left out, as in Ultralytics' val and for its tensors.
  raw_outputs,         ///< The same, with a dense network and no need for a recipe.
};

/// Compiles the variant that the options need, and warns once of each that the model cannot honour. Throws an Error of
/// kind `argument` for one that is out of range.
Step plan_step(const Stage& stage, const PredictOptions& given, Use use = Use::pictures);

/// The same for pictures that go into the network as they are: float32, NCHW. Throws an Error of kind `argument` that
/// says what the model takes, if it cannot take their shape.
Step plan_planes(const Stage& stage, const Tensor& planes, PredictOptions options, Use use);

/// A sentence for each of the options that the step does not honour.
std::vector<std::string> unmet_options(const PredictOptions& options, const Step& step);

}  // namespace tercel
