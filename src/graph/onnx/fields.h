#pragma once

#include <cstdint>

#include "base/protobuf.h"

// The numbers of the fields of onnx.proto that Tercel interprets.

namespace tercel::onnx {

// clang-format off
struct ModelField { enum : std::uint32_t { ir_version = 1, graph = 7, opset_import = 8, metadata = 14, function = 25 }; };
struct OpsetField { enum : std::uint32_t { domain = 1, version = 2 }; };
struct EntryField { enum : std::uint32_t { key = 1, value = 2 }; };
struct GraphField { enum : std::uint32_t { node = 1, name = 2, initializer = 5, input = 11, output = 12, value_info = 13,
                                           sparse_initializer = 15 }; };
struct NodeField { enum : std::uint32_t { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7,
                                          overload = 8 }; };
struct AttributeField { enum : std::uint32_t { name = 1, real = 2, integer = 3, string = 4, tensor = 5, graph = 6, reals = 7,
                                               integers = 8, strings = 9, tensors = 10, graphs = 11, type = 14, kind = 20,
                                               reference = 21, sparse_tensor = 22 }; };
struct TensorField { enum : std::uint32_t { dims = 1, element = 2, floats = 4, int32s = 5, int64s = 7, name = 8, bytes = 9,
                                            doubles = 10, uint64s = 11, external = 13, location = 14 }; };
struct SparseField { enum : std::uint32_t { values = 1, indices = 2, dims = 3 }; };
struct ValueField { enum : std::uint32_t { name = 1, type = 2 }; };
struct TypeField { enum : std::uint32_t { tensor = 1, sequence = 4, map = 5, opaque = 7, sparse_tensor = 8, optional = 9 }; };
struct KindField { enum : std::uint32_t { element = 1, held = 1, shape = 2, map_value = 2 }; };
struct ShapeField { enum : std::uint32_t { dim = 1 }; };
struct DimField { enum : std::uint32_t { value = 1, param = 2 }; };
struct FunctionField { enum : std::uint32_t { name = 1, input = 4, output = 5, node = 7, opset_import = 9, domain = 10,
                                              default_attribute = 11, overload = 13 }; };
// clang-format on

using protobuf::Field;

}  // namespace tercel::onnx
