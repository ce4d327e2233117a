// Stands in for libedgetpu, with two devices. Its delegate takes over the whole of an int8 model, and notes the device
// in the file $STAND_IN_LOG. $STAND_IN_COMPILER is the compiler that it says built it.

#include <array>
#include <cmath>
#include <fstream>

#include "stand_in.h"

namespace tercel::test {
namespace {

// As much of TensorFlow Lite's structs as a delegate needs.

struct Integers {
  int size;
  int first;
};

struct LiteTensor {
  int type;
  std::int8_t* data;
  Integers* sizes;
  float scale;
  std::int32_t zero;
  int allocation;
  std::size_t bytes;
  std::array<void*, 8> rest;
};

struct LiteNode {
  Integers* inputs;
  Integers* outputs;
  std::array<Integers*, 2> scratch;
  Chip* chip;
};

struct LiteContext;

struct Kernel {
  void* (*create)(LiteContext*, const char*, std::size_t);
  void (*destroy)(LiteContext*, void*);
  int (*prepare)(LiteContext*, LiteNode*);
  int (*invoke)(LiteContext*, LiteNode*);
  std::array<void*, 7> rest;
};

struct Delegate {
  void* data;
  int (*prepare)(LiteContext*, Delegate*);
  std::array<void*, 3> buffer_functions;
  std::int64_t flags = 1;  // As libedgetpu's: it allows dynamic tensors, and so takes a graph that was not prepared.
  void* builder;
};

struct LiteContext {
  std::size_t tensor_count;
  int (*get_plan)(LiteContext*, Integers**);
  LiteTensor* tensors;
  std::array<void*, 5> unused;
  int (*replace)(LiteContext*, Kernel, const Integers*, Delegate*);
};

struct Device {
  int bus;
  const char* path;
};

constexpr int kInt8 = 9;
constexpr auto kDevices = std::to_array<Device>({{0, "/dev/apex_0"}, {1, "/sys/bus/usb/devices/2-1"}});

int invoke(LiteContext* context, LiteNode* node) {
  const LiteTensor& input = context->tensors[node->inputs->first];
  const LiteTensor& output = context->tensors[node->outputs->first];
  require(input.type == kInt8 && output.type == kInt8);
  require(input.bytes == Tensor::byte_size(ElementType::int8, node->chip->signature().inputs.at(0).shape));
  const Tensor result =
      node->chip->run([&](std::size_t at) { return static_cast<float>(input.data[at] - input.zero) * input.scale; })
          .at(0);
  require(output.bytes == result.count());
  std::ranges::transform(result.elements<float>(), output.data, [&](float value) {
    return static_cast<std::int8_t>(std::clamp(std::lround(value / output.scale) + output.zero, -128L, 127L));
  });
  return 0;
}

int take_over(LiteContext* context, Delegate* delegate) {
  Integers* plan = nullptr;
  require(context->get_plan(context, &plan) == 0);
  const Kernel kernel{[](LiteContext*, const char*, std::size_t) -> void* { return new Chip; },
                      [](LiteContext*, void* chip) { delete static_cast<Chip*>(chip); }, nullptr, invoke};
  return context->replace(context, kernel, plan, delegate);
}

}  // namespace

extern "C" {

const char* edgetpu_version() {
  static const std::string label =
      "BuildLabel(COMPILER=" + (setting("STAND_IN_COMPILER").empty() ? "12.2.0" : setting("STAND_IN_COMPILER")) +
      ",DATE=redacted,TIME=redacted), RuntimeVersion(14)";
  return label.c_str();
}

void* edgetpu_list_devices(std::size_t* count) {
  *count = kDevices.size();
  return new std::array(kDevices);
}

void edgetpu_free_devices(void* devices) { delete static_cast<decltype(kDevices)*>(devices); }

void* edgetpu_create_delegate(int bus, const char* path, const void* options, std::size_t option_count) {
  require(std::string_view(kDevices.at(bus).path) == path && options == nullptr && option_count == 0);
  std::ofstream(setting("STAND_IN_LOG")) << path;
  return new Delegate{nullptr, take_over};
}

void edgetpu_free_delegate(void* delegate) { delete static_cast<Delegate*>(delegate); }

}  // extern "C"

}  // namespace tercel::test
