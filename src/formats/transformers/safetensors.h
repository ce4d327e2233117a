#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/file.h"
#include "formats/network/layers.h"

namespace tercel {

/// A safetensors file: a JSON header, and then the tensors' bytes. Failures are Errors of kind `model`.
class Safetensors {
 public:
  explicit Safetensors(const fs::path& file);

  /// Whether the name of any tensor starts with this.
  bool has_prefix(const std::string& prefix) const;
  /// A float32 copy.
  std::optional<Tensor> find(const std::string& name) const;

 private:
  struct Entry {
    std::string type;
    Shape shape;
    std::span<const std::uint8_t> bytes;
  };

  void read_header();

  MappedFile file_;
  std::map<std::string, Entry> entries_;
};

/// The tensors under one name, such as "encoder.layers.0", and the layers that they make.
class Weights {
 public:
  explicit Weights(const Safetensors& file, std::string prefix = "") : file_(&file), prefix_(std::move(prefix)) {}

  Weights operator[](std::string_view name) const;
  Weights at(int index) const { return (*this)[std::to_string(index)]; }
  bool exists() const { return file_->has_prefix(prefix_); }

  Tensor tensor(std::string_view name) const;
  Linear linear(GraphBuilder& builder) const;
  Expr linear(const Expr& x) const { return linear(x.builder())(x); }
  Expr layer_norm(const Expr& x, float epsilon) const;
  /// Padded so that a stride of 1 keeps the size.
  Convolution convolution(std::int64_t stride = 1, std::int64_t dilation = 1) const;
  BatchNorm batch_norm() const;

 private:
  const Safetensors* file_;
  std::string prefix_;  // With its dot.
};

}  // namespace tercel
