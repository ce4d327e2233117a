#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "pipeline/executable.h"

namespace tercel {

/// What a call asks of a checkpoint that its plain graph does not give.
struct Variant {
  bool augment = false;
  std::vector<int> embed;  ///< Layers, in order. Their embedding is then the first output.
  bool visualize = false;  ///< The last outputs are then a map for each layer.

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// Compiles a checkpoint's variants as calls ask for them, and keeps a few. It is safe to share between threads.
class Variants {
 public:
  Variants(ModelFile file, const Backend& backend, CompileOptions options)
      : file_(std::move(file)), backend_(backend), options_(std::move(options)) {}

  std::shared_ptr<const Executable> get(const Variant& variant) const;

 private:
  ModelFile changed(const Variant& variant) const;

  ModelFile file_;
  const Backend& backend_;
  CompileOptions options_;
  mutable std::mutex mutex_;
  mutable std::map<Variant, std::shared_ptr<const Executable>> compiled_;
};

}  // namespace tercel
