#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/tensor.h"
#include "base/words.h"
#include "symbolic/dim.h"

// A model with ONNX's structure and operators. Nodes are generic, and every part keeps the fields that Tercel does not
// interpret, so a file is written back with nothing lost.

namespace tercel {

/// Encoded protobuf fields, tags included, which still lie in the file that they came from.
struct RawFields {
  std::vector<std::string_view> fields;
  std::shared_ptr<const void> owner;
};

/// Axes, or a position in a tensor.
using Index = std::vector<std::int64_t>;

using Properties = std::vector<std::pair<std::string, std::string>>;

/// The version of each operator set, by domain. The standard one is "".
using Opsets = std::map<std::string, std::int64_t, std::less<>>;

struct Type {
  enum class Kind : std::uint8_t { unknown, tensor, sparse_tensor, sequence, optional, map, opaque };

  Kind kind = Kind::unknown;
  ElementType element = ElementType::undefined;  ///< For a map, of its keys.
  std::optional<Dims> shape;                     ///< Absent if the rank is unknown.
  std::shared_ptr<const Type> inner;             ///< What a sequence, optional or map holds.
  std::vector<RawFields> raw_dims;               ///< Each axis's denotation.
  RawFields raw;

  static Type tensor(ElementType element, std::optional<Dims> shape) {
    return {Kind::tensor, element, std::move(shape)};
  }
  static Type holding(Kind kind, Type inner) {
    return {.kind = kind, .inner = std::make_shared<Type>(std::move(inner))};
  }

  /// "float32[batch, 3]", "int64[...]" or "sequence(float32[?])".
  std::string to_string() const;
};

struct ValueInfo {
  std::string name;
  Type type;
  RawFields raw;
};

/// A weight or other fixed tensor. Its elements stay encoded until `constant.h` is asked for them.
struct Constant {
  std::string name;
  ElementType element = ElementType::undefined;
  Shape shape;
  Properties external;  ///< Where the elements are, if they are in another file.
  RawFields raw;        ///< The elements otherwise, among the rest.

  Type type() const { return Type::tensor(element, Dims(shape.begin(), shape.end())); }
};

struct Graph;

struct Attribute {
  /// ONNX's codes. Other kinds stay in `raw`.
  enum class Kind : std::uint8_t {
    undefined = 0,
    real = 1,
    integer = 2,
    string = 3,
    tensor = 4,
    graph = 5,
    reals = 6,
    integers = 7,
    strings = 8,
    tensors = 9,
    graphs = 10,
    sparse_tensor = 11,
    type = 13,
  };

  std::string name;
  Kind kind = Kind::undefined;
  // One of these is filled: with one item, or with any number for a plural kind.
  std::vector<float> reals;
  std::vector<std::int64_t> integers;
  std::vector<std::string> strings;
  std::vector<Constant> tensors;
  std::vector<Graph> graphs;
  Type type;              ///< For the kind `type`; and that of a sparse tensor.
  std::string reference;  ///< Inside a function: the caller's attribute that gives the value.
  RawFields raw;
};

struct Node {
  std::string op_type;
  std::vector<std::string> inputs;  ///< An optional one that is left out is "".
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  std::string domain;
  std::string name;
  std::string overload;
  RawFields raw;

  /// "Conv node 'name'", or by its first output if it has no name.
  std::string describe() const;

  /// Whether it is one of these standard operators.
  bool is_one_of(Words operators) const;
  bool is(std::string_view standard_operator) const;
  /// An attribute's value, or `fallback` if it has none of that kind.
  std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
  Index integers(std::string_view attribute, Index fallback) const;
  std::string text(std::string_view attribute, std::string fallback) const;
};

struct Graph {
  std::string name;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::vector<ValueInfo> annotations;  ///< ONNX's value_info.
  std::vector<Constant> constants;
  std::vector<ValueInfo> sparse_constants;  ///< Names and types only; they are written from `raw`.
  std::vector<Node> nodes;
  RawFields raw;

  /// The inputs that a caller must give: those without a constant of the same name.
  std::vector<const ValueInfo*> required_inputs() const;
};

struct Function {
  std::string domain;
  std::string name;
  std::string overload;
  Graph body;  ///< Its inputs and outputs have only names.
  std::vector<Attribute> defaults;
  Opsets opsets;
  RawFields raw;
};

/// All of an ONNX file.
struct GraphModel {
  std::int64_t ir_version = 0;
  Opsets opsets;
  Graph graph;
  std::vector<Function> functions;
  Properties metadata;
  RawFields raw;
  std::optional<std::filesystem::path> folder;  ///< That external data is in. A model from memory has none.
  std::filesystem::path real_folder;            ///< Differs if the file is a link, as in a Hub cache.

  /// The version of the standard operator set. Throws if it imports none.
  std::int64_t opset() const;
};

/// "ai.onnx" is another name for "".
inline std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

/// Calls `visit` for each constant of a model or graph, those in attributes, subgraphs and functions included.
template <class AnyGraph, class Visit>
void for_each_constant(AnyGraph& graph, Visit&& visit) {
  if constexpr (requires { graph.functions; }) {
    for_each_constant(graph.graph, visit);
    for (auto& function : graph.functions) {
      for_each_constant(function.body, visit);
      for (auto& attribute : function.defaults) for_each_constant(attribute, visit);
    }
  } else if constexpr (requires { graph.tensors; }) {
    for (auto& tensor : graph.tensors) visit(tensor);
    for (auto& subgraph : graph.graphs) for_each_constant(subgraph, visit);
  } else {
    for (auto& constant : graph.constants) visit(constant);
    for (auto& node : graph.nodes) {
      for (auto& attribute : node.attributes) for_each_constant(attribute, visit);
    }
  }
}

}  // namespace tercel
