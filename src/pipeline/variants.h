#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "pipeline/runner.h"
#include "pipeline/speedups.h"

namespace tercel {

/// What a call asks of a model that its plain graph does not give.
struct Variant {
  // Of a checkpoint.
  bool augment = false;
  std::vector<int> embed;  ///< Layers, in order. Their embedding is then the first output.
  bool visualize = false;  ///< The last outputs are then a map for each layer.
  // Of a fixed-size export.
  FreeAxes free;

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// Compiles a model's variants as calls ask for them, and keeps a few. It is safe to share between threads.
class Variants {
 public:
  Variants(ModelFile file, Metadata metadata, RunSettings settings)
      : file_(std::move(file)), metadata_(std::move(metadata)), settings_(std::move(settings)) {}

  using Shared = std::shared_ptr<const Runner>;

  /// It gives a reason only for an export that cannot be freed.
  Attempt<Shared> get(const Variant& variant) const;

  /// Compiles nothing.
  bool can_free(FreeAxes axes) const { return make_free(file_, axes).value.has_value(); }

 private:
  Attempt<Shared> make(const Variant& variant) const;

  ModelFile file_;
  Metadata metadata_;
  RunSettings settings_;
  mutable std::mutex mutex_;
  mutable std::map<Variant, Attempt<Shared>> made_;
};

}  // namespace tercel
