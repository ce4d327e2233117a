#pragma once

#include "formats/network/network.h"
#include "formats/pytorch/part.h"
#include "spec/model_info.h"

// The last layer of a checkpoint, which decides its task.

namespace tercel {

struct HeadInputs {
  Exprs maps;             ///< At least one.
  bool nms_free = false;  ///< Asks for the one-to-one branch, where there are two.
  /// Of YOLO-World and YOLOE: a text's vector for each class, [classes, width].
  std::optional<Tensor> class_vectors;
};

/// Detect, Segment, Pose and OBB, of every generation. `layout` is `raw` or `one_to_one`.
HeadTensors anchor_head(const Part& m, const HeadInputs& inputs);
HeadTensors rtdetr_head(const Part& m, const HeadInputs& inputs);
/// Detect and Segment of the legacy YOLOv5 repository.
HeadTensors yolov5_head(const Part& m, const HeadInputs& inputs);

/// Any of them. Throws for a class that is not a head that Tercel knows.
HeadTensors import_head(const Part& m, const HeadInputs& inputs);

}  // namespace tercel
