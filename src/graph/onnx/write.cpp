#include <limits>
#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "base/file.h"
#include "graph/onnx/external_data.h"
#include "graph/onnx/fields.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace onnx {
namespace {

/// An encoded message that refers to its large parts, so that weights are copied only to their destination.
class Message {
 public:
  std::size_t size() const { return own_.size() + borrowed_bytes_; }

  void integer(std::uint32_t field, std::int64_t value) { protozero::pbf_writer(own_).add_int64(field, value); }
  void real(std::uint32_t field, float value) { protozero::pbf_writer(own_).add_float(field, value); }
  void text(std::uint32_t field, const std::string& value) { protozero::pbf_writer(own_).add_string(field, value); }
  void text_if_any(std::uint32_t field, const std::string& value) {
    if (!value.empty()) text(field, value);
  }

  void message(std::uint32_t field, const Message& inner) {
    protozero::add_varint_to_buffer(&own_, protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited));
    protozero::add_varint_to_buffer(&own_, inner.size());
    for (const auto& [offset, bytes] : inner.borrowed_) borrowed_.emplace_back(own_.size() + offset, bytes);
    borrowed_bytes_ += inner.borrowed_bytes_;
    own_ += inner.own_;
  }

  Message&& ending_with(const RawFields& raw) {
    constexpr std::size_t kWorthBorrowing = 4096;
    for (const std::string_view field : raw.fields) {
      if (field.size() < kWorthBorrowing) {
        own_ += field;
      } else {
        borrowed_.emplace_back(own_.size(), field);
        borrowed_bytes_ += field.size();
      }
    }
    return std::move(*this);
  }

  void for_each_piece(auto write) const {
    std::size_t done = 0;
    for (const auto& [offset, bytes] : borrowed_) {
      write(std::string_view(own_).substr(done, offset - done));
      write(bytes);
      done = offset;
    }
    write(std::string_view(own_).substr(done));
  }

 private:
  std::string own_;
  std::vector<std::pair<std::size_t, std::string_view>> borrowed_;  // Each goes before that offset of `own_`.
  std::size_t borrowed_bytes_ = 0;
};

Message encode(const Graph& graph);

void add_properties(Message& out, std::uint32_t field, const Properties& properties) {
  for (const auto& [key, value] : properties) {
    Message entry;
    entry.text(EntryField::key, key);
    entry.text(EntryField::value, value);
    out.message(field, entry);
  }
}

void add_opsets(Message& out, std::uint32_t field, const Opsets& opsets) {
  for (const auto& [domain, version] : opsets) {
    Message opset;
    opset.text(OpsetField::domain, domain);
    opset.integer(OpsetField::version, version);
    out.message(field, opset);
  }
}

Message encode_shape(const Type& type) {
  Message shape;
  for (std::size_t axis = 0; const Dim& size : *type.shape) {
    Message dim;
    if (size.constant()) dim.integer(DimField::value, *size.constant());
    if (!size.constant() && !size.is_unknown()) dim.text(DimField::param, size.to_string());
    shape.message(ShapeField::dim, dim.ending_with(axis < type.raw_dims.size() ? type.raw_dims[axis] : RawFields{}));
    ++axis;
  }
  return shape;
}

Message encode(const Type& type) {
  Message kind;
  if (type.element != ElementType::undefined) kind.integer(KindField::element, static_cast<int>(type.element));
  if (type.shape) kind.message(KindField::shape, encode_shape(type));
  if (type.inner)
    kind.message(type.kind == Type::Kind::map ? KindField::map_value : KindField::held, encode(*type.inner));
  Message out;
  switch (type.kind) {
    case Type::Kind::tensor: out.message(TypeField::tensor, kind); break;
    case Type::Kind::sparse_tensor: out.message(TypeField::sparse_tensor, kind); break;
    case Type::Kind::sequence: out.message(TypeField::sequence, kind); break;
    case Type::Kind::optional: out.message(TypeField::optional, kind); break;
    case Type::Kind::map: out.message(TypeField::map, kind); break;
    default: break;
  }
  return out.ending_with(type.raw);
}

Message encode(const ValueInfo& value) {
  Message out;
  out.text(ValueField::name, value.name);
  if (const Message type = encode(value.type); type.size() > 0) out.message(ValueField::type, type);
  return out.ending_with(value.raw);
}

Message encode(const Constant& constant) {
  Message out;
  for (const std::int64_t size : constant.shape) out.integer(TensorField::dims, size);
  out.integer(TensorField::element, static_cast<int>(constant.element));
  out.text_if_any(TensorField::name, constant.name);
  add_properties(out, TensorField::external, constant.external);
  if (!constant.external.empty()) out.integer(TensorField::location, 1);
  return out.ending_with(constant.raw);
}

Message encode(const Attribute& attribute) {
  using enum Attribute::Kind;
  using Field = AttributeField;
  const Attribute::Kind kind = attribute.kind;
  Message out;
  out.text(Field::name, attribute.name);
  for (const float value : attribute.reals) out.real(kind == reals ? Field::reals : Field::real, value);
  for (const std::int64_t value : attribute.integers)
    out.integer(kind == integers ? Field::integers : Field::integer, value);
  for (const std::string& value : attribute.strings) out.text(kind == strings ? Field::strings : Field::string, value);
  for (const Constant& value : attribute.tensors)
    out.message(kind == tensors ? Field::tensors : Field::tensor, encode(value));
  for (const Graph& value : attribute.graphs) out.message(kind == graphs ? Field::graphs : Field::graph, encode(value));
  if (kind != undefined) out.integer(Field::kind, static_cast<int>(kind));
  out.text_if_any(Field::reference, attribute.reference);
  return out.ending_with(attribute.raw);
}

Message encode(const Node& node) {
  Message out;
  for (const std::string& input : node.inputs) out.text(NodeField::input, input);
  for (const std::string& output : node.outputs) out.text(NodeField::output, output);
  out.text_if_any(NodeField::name, node.name);
  out.text(NodeField::op_type, node.op_type);
  for (const Attribute& attribute : node.attributes) out.message(NodeField::attribute, encode(attribute));
  out.text_if_any(NodeField::domain, node.domain);
  out.text_if_any(NodeField::overload, node.overload);
  return out.ending_with(node.raw);
}

Message encode(const Graph& graph) {
  Message out;
  for (const Node& node : graph.nodes) out.message(GraphField::node, encode(node));
  out.text_if_any(GraphField::name, graph.name);
  for (const Constant& constant : graph.constants) out.message(GraphField::initializer, encode(constant));
  for (const ValueInfo& value : graph.inputs) out.message(GraphField::input, encode(value));
  for (const ValueInfo& value : graph.outputs) out.message(GraphField::output, encode(value));
  for (const ValueInfo& value : graph.annotations) out.message(GraphField::value_info, encode(value));
  return out.ending_with(graph.raw);
}

Message encode(const Function& function) {
  Message out;
  out.text(FunctionField::name, function.name);
  for (const ValueInfo& input : function.body.inputs) out.text(FunctionField::input, input.name);
  for (const ValueInfo& output : function.body.outputs) out.text(FunctionField::output, output.name);
  for (const Node& node : function.body.nodes) out.message(FunctionField::node, encode(node));
  add_opsets(out, FunctionField::opset_import, function.opsets);
  out.text_if_any(FunctionField::domain, function.domain);
  for (const Attribute& attribute : function.defaults) out.message(FunctionField::default_attribute, encode(attribute));
  out.text_if_any(FunctionField::overload, function.overload);
  return out.ending_with(function.raw);
}

Message encode(const GraphModel& model) {
  Message out;
  out.integer(ModelField::ir_version, model.ir_version);
  out.message(ModelField::graph, encode(model.graph));
  add_opsets(out, ModelField::opset_import, model.opsets);
  add_properties(out, ModelField::metadata, model.metadata);
  for (const Function& function : model.functions) out.message(ModelField::function, encode(function));
  return out.ending_with(model.raw);
}

bool fits(const Message& model) { return model.size() <= std::numeric_limits<std::int32_t>::max(); }

void check_fits(const Message& model) {
  if (!fits(model))
    fail(ErrorKind::limit, "the model takes {} bytes, and an ONNX file holds at most 2 GB", model.size());
}

}  // namespace
}  // namespace onnx

bool fits_one_file(const GraphModel& model) { return onnx::fits(onnx::encode(model)); }

std::string write_onnx(const GraphModel& model) {
  const onnx::Message message = onnx::encode(model);
  onnx::check_fits(message);
  std::string bytes;
  bytes.reserve(message.size());
  message.for_each_piece([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void write_onnx_file(GraphModel model, const fs::path& file, ExternalDataOptions external) {
  const fs::path target = fs::absolute(file);
  TemporaryFile partial(target.parent_path());
  ExternalData data(model, target);
  if (external.enabled || !data.is_reachable()) data.bring_inside();
  if (!external.enabled && !fits_one_file(model)) external = {.enabled = true, .one_file = true};
  if (external.enabled) data.move_outside(external);

  const onnx::Message message = onnx::encode(model);
  onnx::check_fits(message);
  const File out = File::create(partial.path());
  message.for_each_piece([&](std::string_view piece) { out.write(piece); });
  data.commit();
  partial.rename(target);
}

}  // namespace tercel
