#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "graph/onnx/external_data.h"
#include "graph/onnx/fields.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace onnx {
namespace {

class Reader {
 public:
  explicit Reader(std::shared_ptr<const void> owner) : owner_(std::move(owner)) {}

  GraphModel model(std::string_view bytes) {
    GraphModel model;
    bool has_graph = false;
    model.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case ModelField::ir_version: model.ir_version = field.integer(); return true;
        case ModelField::graph: model.graph = graph(field.bytes()); return has_graph = true;
        case ModelField::opset_import: return opset(field.bytes(), model.opsets);
        case ModelField::metadata: return entry(field.bytes(), model.metadata);
        case ModelField::function: model.functions.push_back(function(field.bytes())); return true;
        default: return false;
      }
    });
    if (!has_graph || model.opsets.empty()) {
      fail(ErrorKind::model, "the file has no {}: it is cut short, or is not ONNX",
           has_graph ? "operator set" : "graph");
    }
    return model;
  }

 private:
  /// Offers each field to `take`, and returns those that it declines.
  template <class Take>
  RawFields read(std::string_view message, Take take) {
    limits::kNesting.check(++depth_ / 4, "a graph or a type");  // A level takes up to four messages.
    RawFields raw;
    protozero::pbf_reader reader(message.data(), message.size());
    for (const char* start = message.begin(); reader.next(); start = reader.data().data()) {
      const Field field(reader);
      reader.skip();
      if (!take(field)) raw.fields.emplace_back(start, reader.data().data());
    }
    if (!raw.fields.empty()) raw.owner = owner_;
    --depth_;
    return raw;
  }

  /// An attribute, a constant or a declared value. Each takes a hundred times the two bytes that it can be written in.
  void count_part() { limits::kNodes.check(++parts_ / 4, "the graph, with its attributes and constants,"); }

  static bool set(std::string& text, const Field& field) {
    text = field.bytes();
    return true;
  }

  template <class T, class Item>
  static bool add(std::vector<T>& items, Item&& item) {
    items.emplace_back(std::forward<Item>(item));
    return true;
  }

  template <class Code>
  static bool set_code(Code& code, const Field& field) {
    if (field.integer() < 0 || field.integer() > 255)
      fail(ErrorKind::model, "{} is not the code of a type", field.integer());
    code = static_cast<Code>(field.integer());
    return true;
  }

  bool entry(std::string_view bytes, Properties& properties) {
    std::pair<std::string, std::string>& pair = properties.emplace_back();
    read(bytes, [&](const Field& field) {
      return field.number() <= EntryField::value &&
             set(field.number() == EntryField::key ? pair.first : pair.second, field);
    });
    return true;
  }

  bool opset(std::string_view bytes, Opsets& opsets) {
    std::string domain;
    std::int64_t version = 0;
    read(bytes, [&](const Field& field) {
      if (field.number() == OpsetField::version) version = field.integer();
      return field.number() == OpsetField::domain && set(domain, field);
    });
    opsets[domain] = std::max(opsets[domain], version);
    return true;
  }

  void shape(std::string_view bytes, Type& type) {
    Dims& dims = type.shape.emplace();
    read(bytes, [&](const Field& axis) {
      if (axis.number() != ShapeField::dim) return false;
      Dim& dim = dims.emplace_back(Dim::unknown());
      return add(type.raw_dims, read(axis.bytes(), [&](const Field& field) {
                   if (field.number() == DimField::value) dim = field.integer();
                   if (field.number() == DimField::param) dim = Dim::symbol(std::string(field.bytes()));
                   return field.number() <= DimField::param;
                 }));
    });
  }

  /// The message inside a TypeProto, whose fields depend on the kind.
  bool type_of_kind(Type::Kind kind, std::string_view bytes, Type& result) {
    result.kind = kind;
    const bool wraps = kind == Type::Kind::sequence || kind == Type::Kind::optional;
    read(bytes, [&](const Field& field) {
      if (field.number() == (wraps ? KindField::held : KindField::map_value) && (wraps || kind == Type::Kind::map)) {
        result.inner = std::make_shared<Type>(type(field.bytes()));
      } else if (field.number() == KindField::element) {
        set_code(result.element, field);
      } else if (field.number() == KindField::shape) {
        shape(field.bytes(), result);
      }
      return true;
    });
    return true;
  }

  Type type(std::string_view bytes) {
    Type result;
    result.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case TypeField::tensor: return type_of_kind(Type::Kind::tensor, field.bytes(), result);
        case TypeField::sparse_tensor: return type_of_kind(Type::Kind::sparse_tensor, field.bytes(), result);
        case TypeField::sequence: return type_of_kind(Type::Kind::sequence, field.bytes(), result);
        case TypeField::optional: return type_of_kind(Type::Kind::optional, field.bytes(), result);
        case TypeField::map: return type_of_kind(Type::Kind::map, field.bytes(), result);
        case TypeField::opaque: result.kind = Type::Kind::opaque; return false;
        default: return false;
      }
    });
    return result;
  }

  ValueInfo value(std::string_view bytes) {
    count_part();
    ValueInfo value;
    value.raw = read(bytes, [&](const Field& field) {
      if (field.number() == ValueField::type) value.type = type(field.bytes());
      return field.number() == ValueField::type || (field.number() == ValueField::name && set(value.name, field));
    });
    return value;
  }

  static void check_sizes(const Constant& constant) {
    if (std::ranges::any_of(constant.shape, [](std::int64_t size) { return size < 0; })) {
      fail(ErrorKind::model, "the constant '{}' has a negative size", constant.name);
    }
  }

  Constant constant(std::string_view bytes) {
    count_part();
    Constant constant;
    bool is_external = false;
    constant.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case TensorField::dims: field.append_to(constant.shape); return true;
        case TensorField::element: return set_code(constant.element, field);
        case TensorField::name: return set(constant.name, field);
        case TensorField::external: return entry(field.bytes(), constant.external);
        case TensorField::location: is_external = field.integer() != 0; return true;
        default: return false;
      }
    });
    check_sizes(constant);
    if (is_external) {
      external_location(constant);  // Refuses one outside the folder before any runtime sees it.
    } else {
      constant.external.clear();
    }
    return constant;
  }

  ValueInfo sparse_constant(std::string_view bytes) {
    Constant values;
    Constant indices;
    Shape dense;
    read(bytes, [&](const Field& field) {
      if (field.number() == SparseField::values) values = constant(field.bytes());
      if (field.number() == SparseField::indices) indices = constant(field.bytes());
      if (field.number() == SparseField::dims) field.append_to(dense);
      return true;
    });
    if (!values.external.empty() || !indices.external.empty()) {
      fail(ErrorKind::model, "the sparse constant '{}' has external data, which is not supported", values.name);
    }
    values.shape = dense;
    check_sizes(values);
    return {values.name, values.type()};
  }

  Attribute attribute(std::string_view bytes) {
    count_part();
    Attribute result;
    result.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case AttributeField::name: return set(result.name, field);
        case AttributeField::kind: return set_code(result.kind, field);
        case AttributeField::reference: return set(result.reference, field);
        case AttributeField::real:
        case AttributeField::reals: field.append_to(result.reals); return true;
        case AttributeField::integer:
        case AttributeField::integers: field.append_to(result.integers); return true;
        case AttributeField::string:
        case AttributeField::strings: return add(result.strings, field.bytes());
        case AttributeField::tensor:
        case AttributeField::tensors: return add(result.tensors, constant(field.bytes()));
        case AttributeField::graph:
        case AttributeField::graphs: return add(result.graphs, graph(field.bytes()));
        case AttributeField::type: result.type = type(field.bytes()); return false;
        case AttributeField::sparse_tensor: result.type = sparse_constant(field.bytes()).type; return false;
        default: return false;
      }
    });
    return result;
  }

  Node node(std::string_view bytes) {
    limits::kNodes.check(++nodes_, "the graph");
    Node node;
    node.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case NodeField::input: return add(node.inputs, field.bytes());
        case NodeField::output: return add(node.outputs, field.bytes());
        case NodeField::name: return set(node.name, field);
        case NodeField::op_type: return set(node.op_type, field);
        case NodeField::attribute: return add(node.attributes, attribute(field.bytes()));
        case NodeField::domain: return set(node.domain, field);
        case NodeField::overload: return set(node.overload, field);
        default: return false;
      }
    });
    return node;
  }

  Graph graph(std::string_view bytes) {
    Graph graph;
    graph.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case GraphField::node: return add(graph.nodes, node(field.bytes()));
        case GraphField::name: return set(graph.name, field);
        case GraphField::initializer: return add(graph.constants, constant(field.bytes()));
        case GraphField::input: return add(graph.inputs, value(field.bytes()));
        case GraphField::output: return add(graph.outputs, value(field.bytes()));
        case GraphField::value_info: return add(graph.annotations, value(field.bytes()));
        case GraphField::sparse_initializer: add(graph.sparse_constants, sparse_constant(field.bytes())); return false;
        default: return false;
      }
    });
    return graph;
  }

  Function function(std::string_view bytes) {
    count_part();
    Function function;
    function.raw = read(bytes, [&](const Field& field) {
      switch (field.number()) {
        case FunctionField::name: return set(function.name, field);
        case FunctionField::domain: return set(function.domain, field);
        case FunctionField::overload: return set(function.overload, field);
        case FunctionField::input: return set(function.body.inputs.emplace_back().name, field);
        case FunctionField::output: return set(function.body.outputs.emplace_back().name, field);
        case FunctionField::node: return add(function.body.nodes, node(field.bytes()));
        case FunctionField::default_attribute: return add(function.defaults, attribute(field.bytes()));
        case FunctionField::opset_import: return opset(field.bytes(), function.opsets);
        default: return false;
      }
    });
    return function;
  }

  std::shared_ptr<const void> owner_;
  std::size_t depth_ = 0;
  std::size_t nodes_ = 0;
  std::size_t parts_ = 0;
};

}  // namespace
}  // namespace onnx

GraphModel read_onnx(std::string_view bytes, std::shared_ptr<const void> owner) {
  try {
    return onnx::Reader(std::move(owner)).model(bytes);
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorKind::model, "the ONNX file is cut short or damaged; it has {} bytes. Copy or download it again",
         bytes.size());
  } catch (const protozero::exception&) {
    fail(ErrorKind::model, "the file is damaged, or is not ONNX");
  }
}

GraphModel read_onnx_file(const fs::path& file) {
  if (!fs::exists(file)) refuse_missing(file, ErrorKind::model);
  const auto mapped = std::make_shared<MappedFile>(File::open(file, ErrorKind::model));
  GraphModel model = read_onnx(as_text(mapped->bytes()), mapped);
  model.folder = fs::absolute(file).parent_path();
  model.real_folder = fs::canonical(file).parent_path();
  return model;
}

}  // namespace tercel
