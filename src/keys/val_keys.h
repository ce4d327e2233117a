#pragma once

#include <optional>
#include <string>

#include "evaluation/scorer.h"
#include "keys/arguments.h"
#include "keys/settings.h"

namespace tercel {

/// What the keys of `val` come to.
struct ValSettings {
  PredictSettings common;
  fs::path data;
  std::string split = "val";
  int batch = 16;
  ScoreOptions scoring;
  bool plots = true;
  bool save_json = false;
  std::optional<bool> single_cls;  ///< For `scoring`. By default, and like `data`, that of a checkpoint's training.
};

/// Throws an Error of kind `argument` that names the key. Warns of every key that has no effect.
ValSettings read_val_settings(const Arguments& arguments);
std::string describe_val_keys();

}  // namespace tercel
