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

/// [batch, chosen, 6] for Layout::detr_rows, from boxes [batch, chosen, 4], and scores and labels [batch, chosen, 1].
inline Expr detr_rows(const Expr& boxes, const Expr& scores, const Expr& labels) {
  return concat({boxes, scores, to_float(labels)}, 2);
}

}  // namespace tercel
