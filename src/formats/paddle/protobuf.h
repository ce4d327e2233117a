#pragma once

#include "base/protobuf.h"
#include "formats/paddle/program.h"

// What the legacy program and the weights' file share. Damage is a protozero::exception.

namespace tercel::paddle {

using protobuf::Field;
using protobuf::for_each_field;

/// Fills in the type and the shape from a TensorDesc.
void read_description(std::string_view message, Variable& variable);

}  // namespace tercel::paddle
