#pragma once

#include <cstdint>

// Field numbers of Core ML's messages, from Model.proto and MIL.proto of coremltools 9.0.

namespace tercel::coreml {

// clang-format off
struct ModelField { enum : std::uint16_t { description = 2, first_kind = 200, pipeline = 202, program = 502, nms = 610 }; };
struct PipelineField { enum : std::uint8_t { models = 1 }; };
struct NmsField { enum : std::uint8_t { confidence_input = 200, coordinates_input = 201 }; };
struct DescriptionField { enum : std::uint8_t { inputs = 1, metadata = 100 }; };
struct MetadataField { enum : std::uint8_t { user_defined = 100 }; };
struct FeatureField { enum : std::uint8_t { name = 1, type = 3 }; };
struct FeatureTypeField { enum : std::uint8_t { image = 4 }; };
struct ImageField { enum : std::uint8_t { color_space = 3 }; };

struct ProgramField { enum : std::uint8_t { functions = 2 }; };
struct FunctionField { enum : std::uint8_t { inputs = 1, opset = 2, blocks = 3 }; };
struct BlockField { enum : std::uint8_t { outputs = 2, operations = 3 }; };
struct OperationField { enum : std::uint8_t { type = 1, inputs = 2, outputs = 3, attributes = 5 }; };
struct ArgumentField { enum : std::uint8_t { bindings = 1 }; };
struct BindingField { enum : std::uint8_t { name = 1, value = 2 }; };
struct NamedTypeField { enum : std::uint8_t { name = 1, type = 2 }; };
struct TypeField { enum : std::uint8_t { tensor = 1 }; };
struct TensorTypeField { enum : std::uint8_t { element = 1, dimensions = 3 }; };
struct DimensionField { enum : std::uint8_t { constant = 1 }; };
struct ValueField { enum : std::uint8_t { type = 2, immediate = 3, blob = 5 }; };
struct ImmediateField { enum : std::uint8_t { tensor = 1 }; };
struct TensorField { enum : std::uint8_t { floats = 1, ints, bools, strings, longs, doubles, bytes }; };
struct BlobField { enum : std::uint8_t { offset = 2 }; };
// clang-format on

/// Of the messages that only wrap one number or list.
inline constexpr std::uint32_t kContent = 1;

inline constexpr std::int64_t kBgrColorSpace = 30;

}  // namespace tercel::coreml
