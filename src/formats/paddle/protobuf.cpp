#include "formats/paddle/protobuf.h"

namespace tercel::paddle {
namespace {

/// Undefined for a code that is not that of a number.
ElementType element_type_of_code(std::int64_t code) {
  switch (code) {
    case 0: return ElementType::boolean;
    case 1: return ElementType::int16;
    case 2: return ElementType::int32;
    case 3: return ElementType::int64;
    case 4: return ElementType::float16;
    case 5: return ElementType::float32;
    case 6: return ElementType::float64;
    case 20: return ElementType::uint8;
    case 21: return ElementType::int8;
    case 22: return ElementType::bfloat16;
    default: return ElementType::undefined;
  }
}

}  // namespace

void read_description(std::string_view message, Variable& variable) {
  Shape shape;
  for_each_field(message, [&](const Field& field) {
    if (field.number() == 1) variable.type = element_type_of_code(field.integer());
    if (field.number() == 2) field.append_to(shape);
  });
  variable.shape = checked_shape(std::move(shape));
}

}  // namespace tercel::paddle
