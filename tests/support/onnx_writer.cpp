#include "support/onnx_writer.h"

#include "base/text.h"
#include "graph/onnx/onnx.h"
#include "support/graph_text.h"

namespace tercel::test {

std::string OnnxModel::serialize() const {
  GraphModel model{8, {{"", 13}}, parse_graph(graph), {}, {metadata.begin(), metadata.end()}};
  model.graph.name = "test";
  return write_onnx(model);
}

Model load(const OnnxModel& model, const LoadOptions& options) {
  return Model::load(as_bytes(model.serialize()), options);
}

OnnxModel mean_color_model(const std::string& sizes) {
  return {"input images: float32[" + sizes +
              "]  mean = GlobalAveragePool(images)  output0 = Flatten(mean)  output output0: float32[?, 3]",
          {{"task", "classify"}, {"names", "{0: 'red', 1: 'green', 2: 'blue'}"}, {"imgsz", "[32, 32]"}}};
}

}  // namespace tercel::test
