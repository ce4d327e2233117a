#include "base/text.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"

namespace tercel {

InferredShapes infer_shapes(std::span<const std::uint8_t> onnx, const ShapeOptions& options) {
  GraphModel model = read_onnx(as_text(onnx));
  const Inference inference = infer_shapes(model, {options});
  annotate(model, inference);
  const std::string bytes = write_onnx(model);
  return {{bytes.begin(), bytes.end()}, summarise(inference.constraints), inference.stops};
}

}  // namespace tercel
