#pragma once

#include <optional>
#include <string>

#include "formats/model_file.h"
#include "graph/expr.h"

namespace tercel {

/// An imported model in the making. Its one input is a batch of RGB pictures, NCHW, in 0..1.
class NetworkBuilder {
 public:
  /// Without a size, the height and width are left open.
  explicit NetworkBuilder(int channels, std::optional<Size> size = std::nullopt);
  NetworkBuilder(const NetworkBuilder&) = delete;
  NetworkBuilder& operator=(const NetworkBuilder&) = delete;

  GraphBuilder& builder() { return builder_; }
  const Expr& input() const { return input_; }

  /// Gives `file` the graph with these outputs. Throws if their shapes contradict each other.
  void finish(const Exprs& outputs, ModelFile& file) &&;

 private:
  GraphBuilder builder_;
  Expr input_;
};

/// A batch as a network's first layer takes it.
struct Pictures {
  Expr batch;
  Size size;  ///< The usual one. Only a network that takes no other may rely on it.
};

/// The outputs of a network, and what they mean.
struct HeadTensors {
  Exprs outputs;
  HeadLayout layout;
};

/// Of `detr_rows`, and of the masks that may follow them, one for each query.
inline HeadLayout query_layout(std::int64_t classes, std::int64_t masks = 0) {
  return {.task = masks > 0 ? Task::segment : Task::detect,
          .layout = Layout::detr_rows,
          .classes = static_cast<int>(classes),
          .extras = static_cast<int>(masks),
          .prototype_output = masks > 0 ? std::optional<std::size_t>(1) : std::nullopt};
}

/// From [batch, width].
inline HeadTensors as_embedding(const Expr& vectors, std::int64_t width) {
  return {{vectors}, {.task = Task::embed, .layout = Layout::embedding, .extras = static_cast<int>(width)}};
}

}  // namespace tercel
