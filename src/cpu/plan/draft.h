#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/layers/convolution.h"
#include "graph/inference/inference.h"

namespace tercel::cpu {

/// A node of ONNX's, or one of our own that rewrites make:
///
///   Activation(x)                  applies `activation`.
///   Convolution(x, before, after)  gives `activation(convolved x + before) + after`. The last two may be "".
///   Linear(x, before, after)       is the same for a product with constant weights.
///   Attention(queries, keys, values)
///   Rounding(x)                    gives what the nearest code of `coding` stands for.
///   Lookup(x)                      takes the codes of a Convolution through `table`.
struct Operation : Node {
  Activation activation;
  std::optional<Coding> coding;  ///< To which its result is rounded. A Convolution or a Concat can have one too.
  std::shared_ptr<const CodeTable> table;

  // Of a Convolution or a Linear.
  std::string layer_name;    ///< As its own node is described. `name` is that of the last node which it took in.
  std::string weights;       ///< The constant.
  Filters filters;           ///< Without their weights and activation. A Linear has only the sizes and the bias.
  std::vector<float> gains;  ///< For each output, by which its weights are multiplied. Empty for 1.
  Extent first_input = 0;    ///< Among the channels that the constant has weights for.
  Extent enlargement = 1;    ///< Of `before`.

  float scale = 1;             ///< Of an Attention's scores.
  bool is_transposed = false;  ///< A Linear's weights, or an Attention's values and result.

  const Node* original = nullptr;     ///< Of an If or a Loop: the one whose subgraphs the inference knows.
  std::vector<std::string> captured;  ///< The names under which those read its last inputs.

  bool is_dead() const { return outputs.empty(); }
  /// "" if it has no such input.
  const std::string& input(std::size_t index) const;
};

/// The places of `before` and `after` among a layer's inputs.
inline constexpr std::size_t kBefore = 1;
inline constexpr std::size_t kAfter = 2;

/// A graph while it is rewritten. It borrows the graph, its inference, and the draft that a subgraph is nested in.
class Draft {
 public:
  /// Folds what is constant. `usual` gives the open sizes the values that they will mostly have.
  Draft(const Graph& graph, std::int64_t version, const Inference& inference, SymbolValues usual,
        const Draft* outer = nullptr);

  const std::int64_t opset;
  /// In an order in which they can run. Change one only through `replace`.
  std::vector<Operation> operations;

  /// For a subgraph of one of its operations.
  Draft nested(const Graph& subgraph) const { return {subgraph, opset, inference_, usual_, this}; }
  bool knows(const Graph& subgraph) const { return inference_.types.contains(&subgraph); }

  /// Of kind `unknown` for a name that it lacks.
  const Type& type_of(const std::string& value) const;
  bool is_float(const std::string& value) const { return type_of(value).element == ElementType::float32; }
  std::optional<std::size_t> rank_of(const std::string& value) const;
  std::optional<Extent> fixed_size(const std::string& value, std::size_t axis) const;
  /// At the usual sizes of the inputs. Nothing for a size that depends on their elements.
  std::optional<Extent> usual_size(const std::string& value, std::size_t axis) const;
  /// Whether the two provably have one shape.
  bool have_same_shape(const std::string& a, const std::string& b) const;

  /// Null if it is no constant.
  const Shape* constant_shape(const std::string& value) const;
  /// It has no element type if it is no constant. Safe from any thread.
  Tensor constant(const std::string& value) const;
  /// The one element of a float32 constant.
  std::optional<float> number(const std::string& value) const;
  /// The DequantizeLinear that a constant was folded from, or null.
  const Node* dequantizer_of(const std::string& value) const;

  /// Null for an input or a constant.
  const Operation* source(const std::string& value) const;
  /// The source, if it is of this type and nothing else reads the value.
  const Operation* private_source(const std::string& value, Words op_types) const;

  /// Puts another operation in its place, with its name and outputs, and removes those that nothing reads any more.
  void replace(const Operation& old, Operation next);

 private:
  void add(const Node& node);
  bool fold(const Operation& operation);
  void count_reads(const Operation& operation, int change);
  void remove_if_unread(std::vector<std::string> values);

  const Inference& inference_;
  const ValueTypes& types_;
  const SymbolValues usual_;
  const Draft* outer_;
  std::unordered_map<std::string, const Constant*> stored_;
  std::unordered_map<std::string, Tensor> folded_;
  std::unordered_map<std::string, std::size_t> sources_;
  std::unordered_map<std::string, int> reads_;
  std::unordered_map<std::string, const Node*> dequantizers_;
  Extent spare_elements_ = 1 << 26;  // That folding may add. The rest is computed in each run.
};

}  // namespace tercel::cpu
