#pragma once

#include "formats/pytorch/part.h"
#include "spec/model_info.h"
#include "values/value.h"

// What a checkpoint says beside its layers.

namespace tercel {

/// A copy of a setting, whose scalars are spelled as Python spells them.
Value to_value(const pickle::Object& setting);

/// Its names, stride, channels and licence, and the arguments of its training that outlast it.
Metadata describe_checkpoint(const pickle::Object& root, const Part& model);

/// How the legacy YOLOv5 repository prepares pictures for the task that the metadata has.
void add_yolov5_recipe(Metadata& metadata);

}  // namespace tercel
