#include "support/onnx_writer.h"

#include <protozero/pbf_writer.hpp>

namespace tercel::test {
namespace {

using protozero::pbf_writer;

// The field numbers are those of onnx.proto.

void write_port(pbf_writer value, const Port& port) {
  value.add_string(1, port.name);
  pbf_writer type(value, 2);
  pbf_writer tensor(type, 1);
  tensor.add_int32(1, static_cast<int>(port.type));
  pbf_writer shape(tensor, 2);
  for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
    pbf_writer dimension(shape, 1);
    if (port.shape[axis] == kDynamic) {
      dimension.add_string(2, port.name + std::to_string(axis));
    } else {
      dimension.add_int64(1, port.shape[axis]);
    }
  }
}

void write_node(pbf_writer out, const OnnxNode& node) {
  constexpr int kIntegerAttribute = 2;
  for (const std::string& input : node.inputs) out.add_string(1, input);
  out.add_string(2, node.output);
  out.add_string(4, node.type);
  for (const auto& [name, value] : node.attributes) {
    pbf_writer attribute(out, 5);
    attribute.add_string(1, name);
    attribute.add_int64(3, value);
    attribute.add_int32(20, kIntegerAttribute);
  }
}

}  // namespace

std::string OnnxModel::serialize() const {
  std::string bytes;
  pbf_writer model(bytes);
  model.add_int64(1, 8);
  {
    pbf_writer graph(model, 7);
    for (const OnnxNode& node : nodes) write_node({graph, 1}, node);
    graph.add_string(2, "test");
    for (const Port& port : inputs) write_port({graph, 11}, port);
    for (const Port& port : outputs) write_port({graph, 12}, port);
  }
  pbf_writer(model, 8).add_int64(2, 13);
  for (const auto& [key, value] : metadata) {
    pbf_writer entry(model, 14);
    entry.add_string(1, key);
    entry.add_string(2, value);
  }
  return bytes;
}

OnnxModel mean_color_model(const Shape& input) {
  return {{{"images", ElementType::float32, input}},
          {{"GlobalAveragePool", {"images"}, "mean"}, {"Flatten", {"mean"}, "output0"}},
          {{"output0", ElementType::float32, {input[0], 3}}},
          {{"task", "classify"}, {"names", "{0: 'red', 1: 'green', 2: 'blue'}"}, {"imgsz", "[32, 32]"}}};
}

}  // namespace tercel::test
