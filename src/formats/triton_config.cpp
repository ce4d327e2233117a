#include "formats/triton_config.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"

namespace tercel {
namespace {

/// A string in protobuf's text format.
std::string text_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c < 0x20 || c >= 0x7F ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  return literal + '"';
}

std::string_view type_name(const ValueInfo& port) {
  switch (port.type.element) {
    case ElementType::float32: return "FP32";
    case ElementType::float16: return "FP16";
    case ElementType::float64: return "FP64";
    case ElementType::uint8: return "UINT8";
    case ElementType::int8: return "INT8";
    case ElementType::int32: return "INT32";
    case ElementType::int64: return "INT64";
    case ElementType::boolean: return "BOOL";
    default:
      fail(ErrorKind::model, "{} is {}, which Tercel cannot declare to Triton", port.name, port.type.to_string());
  }
}

/// A server that batches has the first axis to itself.
std::string declare(std::string_view side, const ValueInfo& port, bool batches) {
  const Dims shape = port.type.shape.value_or(Dims{});
  if (shape.size() < (batches ? 2 : 1) || (batches && shape.front().constant()))
    fail(ErrorKind::model, "{} is {}, and Triton needs a batch and its sizes", port.name, port.type.to_string());
  std::vector<std::int64_t> sizes;
  for (const Dim& size : std::span(shape).subspan(batches ? 1 : 0)) sizes.push_back(size.constant().value_or(-1));
  return fmt::format("{} {{ name: {} data_type: TYPE_{} dims: [{}] }}\n", side, text_literal(port.name),
                     type_name(port), fmt::join(sizes, ", "));
}

}  // namespace

std::string triton_config(const GraphModel& model, int batch) {
  const bool batches = batch > 1;
  std::string text = fmt::format("backend: \"onnxruntime\"\nmax_batch_size: {}\n", batches ? batch : 0);
  if (batches) text += "dynamic_batching {}\n";
  for (const ValueInfo* input : model.graph.required_inputs()) text += declare("input", *input, batches);
  for (const ValueInfo& output : model.graph.outputs) text += declare("output", output, batches);

  nlohmann::ordered_json keys = nlohmann::ordered_json::object();  // A map of strings in JSON is also one in Python.
  for (const auto& [key, value] : model.metadata) keys[key] = value;
  const std::string metadata = dumped(keys);
  return text +
         fmt::format("parameters {{ key: \"metadata\" value {{ string_value: {} }} }}\n", text_literal(metadata));
}

}  // namespace tercel
