#pragma once

#include <map>
#include <string>

#include "tercel/model.h"

namespace tercel::test {

/// A small ONNX model, at opset 13.
struct OnnxModel {
  std::string graph;  ///< In the form of support/graph_text.h.
  std::map<std::string, std::string> metadata;

  std::string serialize() const;
};

Model load(const OnnxModel& model, const LoadOptions& options = {});

/// A classifier whose "probabilities" are the mean red, green and blue of its input, which has these sizes.
OnnxModel mean_color_model(const std::string& sizes);

}  // namespace tercel::test
