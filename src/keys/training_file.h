#pragma once

#include <string>

#include "values/value.h"

// The args.yaml that each release of Ultralytics writes beside the weights that it trains.

namespace tercel {

bool is_training_file(const Value& file);

/// Whether an entry of such a file makes sense only for training, and cannot change a result: a key that today's
/// Ultralytics lacks, `batch: -1`, or the devices of the machine that trained.
bool is_only_for_training(const std::string& key, const Value& value, bool is_known_key);

}  // namespace tercel
