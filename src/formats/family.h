#pragma once

#include "spec/model_info.h"

namespace tercel {

struct GraphModel;
struct ModelFile;

/// A kind of model, whatever format it comes in. All that differs between kinds is in this value and in the metadata
/// that it completes, so that no code outside `formats` has to ask whose model it runs.
struct Family {
  std::string_view name;
  bool (*recognises)(const ModelFile& file);
  /// Adds what its files leave unsaid: the recipe, the layout of the head, the thresholds. It may be null.
  void (*describe)(ModelFile& file) = nullptr;
  /// Makes the graph take only pictures and give one of the known layouts. Null if it always does.
  void (*finish_graph)(GraphModel& graph, Metadata& metadata) = nullptr;
  /// An export keeps the model's own inputs, outputs and operator set, which its makers' tools expect.
  bool keeps_interface = false;
  /// The recipe that a job record of version 1 stands for, if its classifier states none.
  std::string_view assumed_recipe = "ultralytics";
};

// What `Metadata::head` says of a graph that gives Layout::detr_rows, and of one that gives Layout::yolov5.
inline constexpr const char* kQueryHead = "RTDETRDecoder";
inline constexpr const char* kObjectnessHead = "ObjectnessDetect";

extern const Family kQueryDetectors;
extern const Family kObjectnessDetectors;
extern const Family kUltralyticsFamily;
extern const Family kPaddleFamily;
extern const Family kYoloxExports;
extern const Family kYolov7Exports;
extern const Family kRfDetrExports;
extern const Family kRtDetrExports;
extern const Family kTransformersExports;
extern const Family kUnknownFamily;

/// Sets the file's family, and lets that complete its metadata.
void identify_family(ModelFile& file);

}  // namespace tercel
