#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.h"

namespace tercel {

/// Whether it gives some of its first input's elements, and nothing else.
bool only_selects(const Node& node);

/// Which node gives and which nodes read each value of a graph. It borrows the graph.
class Flow {
 public:
  explicit Flow(const Graph& graph);

  /// Null for an input or a constant.
  const Node* source(const std::string& value) const;
  /// Null if it is not one.
  const Constant* constant(const std::string& value) const;

  /// Whether it depends on the elements of an input, and not only on their sizes.
  bool is_data(const std::string& value) const { return data_.contains(value); }

  /// How often its elements are read, as an output too. Reading its shape does not count.
  std::size_t uses(const std::string& value) const;

 private:
  std::unordered_map<std::string, const Node*> sources_;
  std::unordered_map<std::string, const Constant*> constants_;
  std::unordered_map<std::string, std::size_t> uses_;
  std::unordered_set<std::string> data_;
};

}  // namespace tercel
