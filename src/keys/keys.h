#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keys/arguments.h"
#include "keys/roles.h"
#include "keys/settings.h"

namespace tercel {

/// Ultralytics' keys, those of its other modes included, and Tercel's own.
std::vector<std::string> key_names();
bool is_key(std::string_view name);

/// Whether it is a key that is more than a switch.
bool takes_value(std::string_view name);

/// False if `predict` has this key, and would refuse this value for it.
bool predict_takes(const std::string& key, const Value& value);

/// A program gives its source apart from the keys, and saves nothing unless it asks to.
enum class Caller : std::uint8_t { command_line, program };

/// Throws an Error of kind `argument` that names the key. Warns of every key that has no effect.
PredictSettings read_predict_settings(const Arguments& arguments, Caller caller = Caller::command_line);
PredictSettings read_track_settings(const Arguments& arguments, Caller caller = Caller::command_line);

/// Adds what the keys that only `track` has come to.
PredictSettings with_tracker(PredictSettings settings, const Arguments& arguments);

/// The keys that `predict` honours, with their defaults, a line for each.
std::string describe_predict_keys();
/// Those that `track` adds.
std::string describe_track_keys();

/// For another mode, which has those keys of `predict` that are in `shared` and those in `own`, each separated by
/// spaces.
PredictSettings read_shared_settings(const Arguments& arguments, std::string_view mode, std::string_view shared,
                                     std::string_view own);
std::string describe_shared_keys(std::string_view shared);

}  // namespace tercel
