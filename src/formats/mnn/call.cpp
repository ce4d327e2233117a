#include "formats/mnn/call.h"

#include "base/error.h"

namespace tercel::mnn {

const Variable& Call::input(std::size_t index) const {
  if (index >= inputs.size()) fail(ErrorKind::model, "it has too few inputs");
  return inputs[index];
}

Index Call::integers(std::size_t index) const {
  const Tensor& fixed = input(index).fixed;
  if (fixed.type() != ElementType::int64) refuse(fmt::format("unless input {} is a constant of integers", index));
  return {fixed.elements<std::int64_t>().begin(), fixed.elements<std::int64_t>().end()};
}

std::int64_t Call::integer(std::size_t index) const {
  const Index values = integers(index);
  if (values.size() != 1) fail(ErrorKind::model, "input {} has {} numbers in place of one", index, values.size());
  return values.front();
}

void refuse(std::string_view what) { fail(ErrorKind::model, "Tercel does not convert it {}", what); }

}  // namespace tercel::mnn
