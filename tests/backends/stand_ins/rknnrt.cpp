// Stands in for librknnrt. It knows the vendor's structs as offsets, so that a slip in Tercel's own shows.
// $STAND_IN_STATUS is what rknn_init gives.

#include <cstring>
#include <utility>

#include "stand_in.h"

namespace tercel::test {
namespace {

struct Context {
  Chip chip;
  std::vector<Tensor> outputs;
  const std::uint8_t* picture = nullptr;
  bool is_lent = false;
};

template <class T>
T& field(void* record, std::size_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(record) + offset);
}

void describe(const Port& port, bool is_input, void* info) {
  const Shape& own = port.shape;
  const Shape shape = is_input ? Shape{own[0], own[2], own[3], own[1]} : own;
  field<std::uint32_t>(info, 4) = shape.size();
  std::ranges::copy(shape, &field<std::uint32_t>(info, 8));
  port.name.copy(&field<char>(info, 72), 255);
  field<int>(info, 336) = is_input ? 1 : 3;  // NHWC, or none.
}

}  // namespace

extern "C" {

int rknn_init(Context** context, void* model, std::uint32_t bytes, std::uint32_t flags, void* more) {
  require(bytes > 4 && std::memcmp(model, "RKNN", 4) == 0 && more == nullptr);
  require(flags == 0x2000);  // Without it the library raises the priority of the whole process.
  if (const std::string status = setting("STAND_IN_STATUS"); !status.empty()) return std::stoi(status);
  *context = new Context;
  return 0;
}

int rknn_destroy(Context* context) {
  require(!context->is_lent);
  delete context;
  return 0;
}

int rknn_query(Context* context, int query, void* answer, std::uint32_t bytes) {
  const Signature& signature = context->chip.signature();
  require(query >= 0 && query <= 2 && bytes == (query == 0 ? 8U : 376U));
  if (query == 0) {
    field<std::uint32_t>(answer, 0) = signature.inputs.size();
    field<std::uint32_t>(answer, 4) = signature.outputs.size();
  } else {
    describe((query == 1 ? signature.inputs : signature.outputs).at(field<std::uint32_t>(answer, 0)), query == 1,
             answer);
  }
  return 0;
}

int rknn_inputs_set(Context* context, std::uint32_t count, void* inputs) {
  require(count == 1 && field<std::uint32_t>(inputs, 0) == 0 && !context->is_lent);
  require(field<std::uint32_t>(inputs, 16) ==
          Tensor::byte_size(ElementType::uint8, context->chip.signature().inputs[0].shape));
  // Not passed through, uint8, NHWC.
  require(field<std::uint8_t>(inputs, 20) == 0 && field<int>(inputs, 24) == 3 && field<int>(inputs, 28) == 1);
  context->picture = field<const std::uint8_t*>(inputs, 8);
  return 0;
}

int rknn_run(Context* context, void* more) {
  const std::uint8_t* picture = std::exchange(context->picture, nullptr);
  require(picture != nullptr && more == nullptr);
  context->outputs = context->chip.run([&](std::size_t at) { return static_cast<float>(picture[at]) / 255; });
  return 0;
}

int rknn_outputs_get(Context* context, std::uint32_t count, void* outputs, void* more) {
  require(count == context->outputs.size() && more == nullptr);
  for (std::size_t i = 0; i < count; ++i) {
    void* output = &field<char>(outputs, 24 * i);
    const Tensor& result = context->outputs.at(field<std::uint32_t>(output, 4));
    // As floats, into the caller's memory.
    require(field<std::uint8_t>(output, 0) == 1 && field<std::uint8_t>(output, 1) == 1);
    require(field<std::uint32_t>(output, 16) == result.byte_size());
    std::memcpy(field<void*>(output, 8), result.data(), result.byte_size());
  }
  context->is_lent = true;
  return 0;
}

int rknn_outputs_release(Context* context, std::uint32_t count, void* /*outputs*/) {
  require(std::exchange(context->is_lent, false) && count == context->outputs.size());
  return 0;
}

}  // extern "C"

}  // namespace tercel::test
