#include "backends/backend.h"

#include "base/error.h"
#include "base/text.h"

namespace tercel {

std::string to_string(const Placement& placement) {
  if (placement.precision == ElementType::undefined) return placement.device;
  if (placement.precision == ElementType::int8) return placement.device + ", int8";
  return fmt::format("{}, {}{}", placement.device, placement.precision == ElementType::bfloat16 ? "bf" : "fp",
                     8 * element_size(placement.precision));
}

const Tensor& TensorBuffer::resize(ElementType type, const Shape& shape) {
  if (memory_.data() == nullptr || memory_.byte_size() < Tensor::byte_size(type, shape)) memory_ = Tensor(type, shape);
  return tensor_ = Tensor(type, shape, memory_.data());
}

NativeModel Backend::convert(const ModelContent& /*model*/, const CompileOptions& /*options*/) const {
  fail(ErrorKind::argument, "{} has no format of its own", version());
}

}  // namespace tercel
