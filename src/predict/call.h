#pragma once

#include "media/frame.h"
#include "predict/step.h"
#include "predict/trackers.h"
#include "tercel/model.h"

namespace tercel {

/// The public options, and what the modes add to them.
struct CallOptions {
  PredictOptions predict;
  std::optional<TrackerOptions> tracker;  ///< Present to track.
  std::shared_ptr<Trackers> trackers;     ///< The trackers of earlier calls. Null starts new ones.
  Tensor planes;                          ///< If it has elements, as for `plan_planes`.
  Purpose purpose = Purpose::prediction;
  std::vector<Size> dataset;  ///< For validation: the size of each input, as `plan_canvases` takes them.
  /// Each picture is worked on as its result is asked for, by the thread that asks. For one picture that is fastest.
  bool is_inline = false;
  std::vector<std::string> names;  ///< Those that the options know the classes by, if they are not the model's.
};

/// All that is settled before a call's first picture. Making one compiles what is needed, and throws for a bad option.
struct Call {
  Call(Model called, CallOptions given);

  const Step& first() const { return main ? *main : recognizer.value(); }

  Model model;
  CallOptions options;
  // One for each of the model's stages.
  std::optional<Step> main;
  std::optional<Step> orientation;
  std::optional<Step> recognizer;
  ReadOptions reading;
  std::vector<Size> canvases;  ///< For validation, by input.
};

/// What a worker does with a batch: gives a result for each frame, with an `error` where that failed. Any number of
/// threads may do this at once.
std::vector<Result> predict_batch(const Call& call, std::vector<Frame> frames);

/// The one part of a call that needs its results in order. It does nothing unless the call tracks.
void track(const Call& call, Result& result);

}  // namespace tercel
