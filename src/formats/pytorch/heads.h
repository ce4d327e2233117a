#pragma once

#include "formats/pytorch/part.h"
#include "spec/model_info.h"

// The last layer of a checkpoint, which decides its task.

namespace tercel {

struct Head {
  Exprs outputs;
  HeadLayout layout;
};

struct HeadInputs {
  Exprs maps;             ///< At least one.
  bool nms_free = false;  ///< Asks for the one-to-one branch, where there are two.
};

/// Detect, Segment, Pose and OBB, of every generation. `layout` is `raw` or `one_to_one`.
Head anchor_head(const Part& m, const HeadInputs& inputs);
Head rtdetr_head(const Part& m, const HeadInputs& inputs);

/// Any of them. Throws for a class that is not a head that Tercel knows.
Head import_head(const Part& m, const HeadInputs& inputs);

}  // namespace tercel
