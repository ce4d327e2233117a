#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/backend.h"

namespace tercel::test {

struct OnnxNode {
  std::string type;
  std::vector<std::string> inputs;
  std::string output;
  std::map<std::string, std::int64_t> attributes;
};

/// A small ONNX model, at opset 13.
struct OnnxModel {
  std::vector<Port> inputs;
  std::vector<OnnxNode> nodes;
  std::vector<Port> outputs;
  std::map<std::string, std::string> metadata;

  std::string serialize() const;
};

/// A classifier whose "probabilities" are the mean red, green and blue of its input.
OnnxModel mean_color_model(const Shape& input);

}  // namespace tercel::test
