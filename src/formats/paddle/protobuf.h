#pragma once

#include "formats/paddle/program.h"
#include "graph/onnx/fields.h"

// What the legacy program and the weights' file share. Damage is a protozero::exception.

namespace tercel::paddle {

using onnx::Field;

void for_each_field(std::string_view message, auto visit) {
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(); reader.skip()) visit(Field(reader));
}

/// Undefined for a code that is not that of a number.
ElementType element_type_of_code(std::int64_t code);

/// Fills in the type and the shape from a TensorDesc.
void read_description(std::string_view message, Variable& variable);

}  // namespace tercel::paddle
