#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/layers/workspace.h"
#include "graph/flow.h"
#include "tercel/size.h"

namespace tercel {
namespace cpu {
class Draft;
}

/// Pixels of a map, counted row by row, in order.
using Pixels = std::vector<cpu::Extent>;

/// The places that are not 0, in order.
Pixels marked(const std::vector<std::uint8_t>& marks);

/// A chain of convolutions that nothing else reads from, which can be computed at chosen pixels alone. It may be empty.
class Branch {
 public:
  /// The longest chain that ends in this value. It takes convolutions that keep the size, and transposed ones whose
  /// kernels do not overlap, with one group and no addends. `draft` is the flow's graph, rewritten.
  static Branch ending_in(const std::string& value, const Flow& flow, const cpu::Draft& draft);
  /// An empty one, for a value that has to be computed everywhere.
  static Branch at(const std::string& value) { return Branch(value); }

  /// The names of the map that it starts from, and of the one that it gives.
  const std::string& input() const { return input_; }
  const std::string& output() const { return output_; }
  bool empty() const { return layers_.empty(); }
  Size output_size(Size input) const;

  /// `input` has one picture. Of the result, only the wanted pixels are defined.
  cpu::HeldMap run(const cpu::HeldMap& input, Pixels wanted, cpu::Workspace& workspace) const;

 private:
  class Layer;

  explicit Branch(const std::string& value) : input_(value), output_(value) {}

  std::string input_;
  std::string output_;
  std::vector<std::shared_ptr<const Layer>> layers_;
};

}  // namespace tercel
