#pragma once

#include "base/words.h"
#include "keys/arguments.h"

// The keys of Ultralytics that are not in Tercel's table. A `cfg=` file holds them all, so they are accepted.

namespace tercel {

/// Its `predict` has these. Each is off by default, and Tercel cannot switch it on.
inline constexpr Words kUnsupportedKeys{"channels_last", "compile"};

/// The names of Tercel's keys and of today's Ultralytics', each once.
std::vector<std::string> key_names();
/// Whether it is one of those, or a key of an earlier Ultralytics.
bool is_known_key(std::string_view name);
/// Each key of an earlier Ultralytics that has a successor, with that.
std::vector<std::pair<std::string_view, std::string_view>> old_spellings();
/// Replaces those with their successors, and drops the ones that have none. It warns of each.
void modernise(Arguments& arguments);

/// Whether it is the args.yaml that Ultralytics writes beside the weights that it trains.
bool is_training_file(const Value& file);
/// Whether an entry of such a file makes sense only for training, and cannot change a result: a key that today's
/// Ultralytics lacks, `batch: -1`, or the devices of the machine that trained.
bool is_only_for_training(const std::string& name, const Value& value);

}  // namespace tercel
