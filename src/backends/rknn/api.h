#pragma once

#include <array>
#include <cstdint>

// The part of the interface of Rockchip's librknnrt, version 2, that Tercel calls. Functions give 0 for success.

namespace tercel::rknn {

using Context = std::uintptr_t;

/// Without this flag, rknn_init sets the whole process's nice value to -19.
inline constexpr std::uint32_t kKeepProcessPriority = 0x2000;

// NOLINTBEGIN(performance-enum-size)
enum class Query : int { counts = 0, input = 1, output = 2 };
enum class Element : int { uint8 = 3 };
enum class Order : int { nchw = 0, nhwc = 1 };
// NOLINTEND(performance-enum-size)

struct Counts {
  std::uint32_t inputs;
  std::uint32_t outputs;
};

struct TensorInfo {
  std::uint32_t index;  ///< Set by the caller.
  std::uint32_t rank;
  std::array<std::uint32_t, 16> sizes;
  std::array<char, 256> name;
  std::uint32_t count;
  std::uint32_t bytes;
  Order order;
  std::array<std::uint32_t, 9> unread;  ///< Its own type, quantisation and strides.
};

struct Input {
  std::uint32_t index;
  void* data;
  std::uint32_t bytes;
  bool is_native;  ///< Otherwise the library converts it, from this type and order.
  Element element;
  Order order;
};

struct Output {
  bool as_float;
  bool is_callers_memory;
  std::uint32_t index;
  void* data;
  std::uint32_t bytes;
};

static_assert(sizeof(TensorInfo) == 376);

using Init = int(Context* context, void* model, std::uint32_t bytes, std::uint32_t flags, void* more);
using Destroy = int(Context context);
using Ask = int(Context context, Query query, void* answer, std::uint32_t bytes);
using SetInputs = int(Context context, std::uint32_t count, Input* inputs);
using Run = int(Context context, void* more);
using GetOutputs = int(Context context, std::uint32_t count, Output* outputs, void* more);
using ReleaseOutputs = int(Context context, std::uint32_t count, Output* outputs);

}  // namespace tercel::rknn
