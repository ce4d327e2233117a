#pragma once

#include "load/stage.h"
#include "tercel/model.h"

namespace tercel {

/// What a Model is made of. An ordinary one has only `main`.
struct ModelParts {
  fs::path location;                  ///< As it was given.
  std::shared_ptr<const Stage> main;  ///< Sees the whole picture. Null for OCR without a detector.
  std::shared_ptr<const Stage> orientation;
  std::shared_ptr<const Stage> recognizer;

  /// The stage that a picture meets first, which gives the class names.
  const Stage& first() const { return main ? *main : *recognizer; }
  /// The stages that are not null.
  std::vector<const Stage*> stages() const;
  /// Null unless one of its stages came from this location.
  std::shared_ptr<const HeldFile> file_at(const fs::path& wanted) const;
  /// Compiles each stage, and throws if one cannot predict or does not fit its place.
  void check() const;
};

const ModelParts& parts_of(const Model& model);

}  // namespace tercel
