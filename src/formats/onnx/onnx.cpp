#include "formats/onnx/onnx.h"

#include "base/text.h"
#include "formats/metadata.h"
#include "graph/onnx/external_data.h"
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

ModelFile open_onnx(const fs::path& path, const OpenOptions& /*options*/) {
  return described(read_onnx_file(path), path, {});
}

ModelFile open_onnx(std::span<const std::uint8_t> bytes) { return described(read_onnx(as_text(bytes)), {}, bytes); }

std::vector<std::string> onnx_companions(const fs::path& file) {
  std::set<std::string> locations;
  const GraphModel model = read_onnx_file(file);
  for_each_constant(model, [&](const Constant& constant) {
    if (!constant.external.empty()) locations.insert(external_location(constant).lexically_normal().generic_string());
  });
  return {locations.begin(), locations.end()};
}

}  // namespace tercel
