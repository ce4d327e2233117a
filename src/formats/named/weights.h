#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "formats/network/layers.h"

namespace tercel {

// For files that hold tensors by name and no graph, so that each architecture has a builder. Failures are Errors of
// kind `model`.

class NamedTensors {
 public:
  /// Gives a float32 copy.
  using Loader = std::function<Tensor()>;

  void add(std::string name, Loader load) { entries_[std::move(name)] = {std::move(load)}; }

  /// Whether the name of any tensor starts with this.
  bool has_prefix(const std::string& prefix) const;
  std::optional<Tensor> find(const std::string& name) const;

  /// A variant of an architecture can have its name and compute something else. Weights that nothing has read give
  /// that away.
  void check_all_are_read() const;

 private:
  struct Entry {
    Loader load;
    mutable bool is_read = false;
  };

  std::map<std::string, Entry> entries_;
};

using Activation = std::function<Expr(const Expr&)>;

/// The tensors under one name, such as "encoder.layers.0", and the layers that they make. It borrows them.
class Weights {
 public:
  explicit Weights(const NamedTensors& tensors, std::string prefix = "")
      : tensors_(&tensors), prefix_(std::move(prefix)) {}

  Weights operator[](std::string_view name) const;
  Weights at(std::int64_t index) const { return (*this)[std::to_string(index)]; }
  /// The first if it exists, for a layer that has had two names.
  Weights either(std::string_view name, std::string_view other) const;
  /// Those numbered from 0, of which there is at least one.
  std::vector<Weights> items() const;
  bool exists() const { return tensors_->has_prefix(prefix_); }

  std::optional<Tensor> find(std::string_view name) const { return tensors_->find(prefix_ + std::string(name)); }
  Tensor tensor(std::string_view name) const;
  /// The size of an axis of its `weight`.
  std::int64_t size(std::size_t axis) const;

  /// Also from a 1x1 convolution's weights. `gains` multiply its outputs.
  Linear linear(GraphBuilder& builder, const std::optional<Tensor>& gains = std::nullopt) const;
  Expr linear(const Expr& x, const std::optional<Tensor>& gains = std::nullopt) const {
    return linear(x.builder(), gains)(x);
  }
  /// Its `layers`, with `act` between them. It can be applied many times, and its weights are stored once.
  Activation perceptron(GraphBuilder& builder, Activation act = relu) const;

  Expr layer_norm(const Expr& x, float epsilon = 1e-5F) const;
  /// Over the channels of each pixel.
  Expr channel_norm(const Expr& map, float epsilon) const;
  BatchNorm batch_norm(float epsilon = 1e-5F) const;

  /// Padded so that a stride of 1 keeps the size.
  Convolution convolution(std::int64_t stride = 1, std::int64_t dilation = 1) const;
  /// The same for one that keeps the number of channels, in as many groups as its shape then says.
  Convolution grouped(std::int64_t stride = 1, std::int64_t dilation = 1) const;
  /// One whose windows lie side by side.
  Convolution patches() const;
  /// A linear layer on each pixel of a map.
  Convolution pointwise() const;

 private:
  const NamedTensors* tensors_;
  std::string prefix_;  // With its dot.
};

/// A convolution and its BatchNorm, folded into one.
struct ConvNorm {
  Weights conv;
  Weights norm;

  Convolution folded(std::int64_t stride = 1, std::int64_t dilation = 1) const;
  /// As in `Weights::grouped`.
  Convolution grouped(std::int64_t stride = 1, std::int64_t dilation = 1) const;
  Expr operator()(const Expr& x, std::int64_t stride = 1) const { return folded(stride)(x); }
};

}  // namespace tercel
