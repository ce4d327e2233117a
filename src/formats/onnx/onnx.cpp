#include "formats/onnx/onnx.h"

#include "base/text.h"
#include "formats/metadata.h"
#include "graph/onnx/onnx.h"

namespace tercel {
namespace {

ModelFile described(GraphModel graph, fs::path path, std::span<const std::uint8_t> bytes) {
  Value properties = Value::map();
  for (const auto& [key, value] : graph.metadata) properties.append(key, Value::scalar(value));
  return {kOnnxFormat, std::move(path), bytes, read_metadata(properties),
          std::make_shared<GraphModel>(std::move(graph))};
}

}  // namespace

// ONNX has no magic number, but every writer starts with field 1, the IR version.
bool is_onnx(const fs::path& /*path*/, std::string_view head) { return head.starts_with('\x08'); }

ModelFile open_onnx(const fs::path& path) { return described(read_onnx_file(path), path, {}); }

ModelFile open_onnx(std::span<const std::uint8_t> bytes) { return described(read_onnx(as_text(bytes)), {}, bytes); }

}  // namespace tercel
