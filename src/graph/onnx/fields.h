#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

// The numbers of the fields of onnx.proto that Tercel interprets, and reading them.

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

/// One field of a message. Reading it as the wrong type throws a protozero::exception.
class Field {
 public:
  explicit Field(protozero::pbf_reader at) : at_(at) {}

  std::uint32_t number() const { return at_.tag(); }
  std::int64_t integer() const { return as(protozero::pbf_wire_type::varint).get_int64(); }
  std::string_view bytes() const {
    const protozero::data_view view = as(protozero::pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  /// Appends to a repeated field, which a writer may or may not have packed.
  template <class T>
  void append_to(std::vector<T>& values) const {
    using enum protozero::pbf_wire_type;
    protozero::pbf_reader field = at_;
    const auto append = [&](auto packed) {
      for (const T value : packed) values.push_back(value);
    };
    if constexpr (std::is_same_v<T, float>) {
      field.wire_type() == length_delimited ? append(field.get_packed_float())
                                            : values.push_back(as(fixed32).get_float());
    } else if constexpr (std::is_same_v<T, double>) {
      field.wire_type() == length_delimited ? append(field.get_packed_double())
                                            : values.push_back(as(fixed64).get_double());
    } else {
      field.wire_type() == length_delimited ? append(field.get_packed_int64()) : values.push_back(integer());
    }
  }

  /// The field that these bytes start with.
  static Field first_of(std::string_view encoded) {
    protozero::pbf_reader reader(encoded.data(), encoded.size());
    reader.next();
    return Field(reader);
  }

 private:
  protozero::pbf_reader as(protozero::pbf_wire_type type) const {
    if (at_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    return at_;
  }

  protozero::pbf_reader at_;
};

}  // namespace tercel::onnx
