#pragma once

#include <atomic>
#include <map>

#include "load/held_file.h"
#include "load/network.h"
#include "load/rewrites.h"

namespace tercel {

/// Which of a stage's networks a call needs.
struct Variant {
  std::optional<Performance> performance;  ///< By default that of the stage's options.
  bool is_dense = false;                   ///< It gives all its outputs, in the form of an export.
  FreeAxes free;                           ///< Of a fixed-size export.
  // Of a checkpoint.
  bool augment = false;
  std::vector<int> embed;  ///< Layers, in order. Their embedding is then the first output.
  bool visualize = false;  ///< The last outputs are then a map for each layer.

  bool changes_outputs() const { return augment || visualize || !embed.empty(); }
  bool is_plain() const { return !changes_outputs() && free == FreeAxes(); }
  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// One model file under one set of options: all of an ordinary Model, or a part of one for OCR. It compiles each
/// network when that is first needed. It is safe to share between threads, and its errors name the model.
class Stage {
 public:
  using SharedNetwork = std::shared_ptr<const Network>;

  Stage(std::shared_ptr<const HeldFile> source, LoadOptions options);

  const std::shared_ptr<const HeldFile>& source() const { return source_; }
  const LoadOptions& options() const { return options_; }
  const ModelFile& file() const { return file_; }
  /// The file's, with what the options add or override.
  const Metadata& metadata() const { return metadata_; }

  bool is_compiled() const { return first_ != nullptr; }
  /// The network that was compiled first. Its task, names and recipe are those of every plain variant.
  const Network& any_network() const;
  const ModelInfo& info() const { return any_network().info(); }
  /// These compile nothing if the metadata says enough.
  Task task() const { return is_described() ? *metadata_.task : info().head.task; }
  const std::vector<std::string>& names() const { return is_described() ? metadata_.names : info().names; }

  /// It has no value only for an export that cannot be freed from its fixed sizes. A plain network lasts as long as
  /// the stage does.
  Attempt<SharedNetwork> try_network(Variant variant) const;
  SharedNetwork network(const Variant& variant = {}) const { return try_network(variant).value.value(); }
  /// The file with its graph rewritten for a variant. It compiles nothing.
  Attempt<ModelFile> rewritten_for(const Variant& variant) const;

  /// Throws for a classifier whose recipe is unknown. Such a one can be described, and cannot predict.
  void require_recipe() const;
  /// True for the first call with this text, so that a warning is given once and not on every call.
  bool is_news(const std::string& text) const;

 private:
  bool is_described() const;
  /// Null unless the options ask for one. It is made on first use.
  const Calibration* calibration() const;
  Attempt<SharedNetwork> compile(const Variant& variant) const;
  void warn_of_assumptions(const Network& network) const;

  const std::shared_ptr<const HeldFile> source_;
  LoadOptions options_;
  ModelFile file_;
  Metadata metadata_;

  mutable std::mutex calibrating_;
  mutable std::shared_ptr<const Calibration> calibration_;
  mutable std::mutex compiling_;
  mutable std::map<Variant, Attempt<SharedNetwork>> networks_;
  mutable std::atomic<const Network*> first_ = nullptr;
  mutable std::mutex warning_;
  mutable std::set<std::string> said_;
};

}  // namespace tercel
