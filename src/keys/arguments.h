#pragma once

#include <map>
#include <span>
#include <string>

#include "values/value.h"

namespace tercel {

/// Keys with their values, in today's spellings. A value of none asks for the default.
using Arguments = std::map<std::string, Value, std::less<>>;

/// Reads `yolo`'s grammar: a task, a mode and key=value pairs in any order, over the keys of a `cfg=` file. The task
/// and the mode come back under their keys. Throws an Error of kind `argument` for a word or key that is not known.
Arguments parse_arguments(std::span<const std::string> words);

/// What the text after a key's "=" stands for.
Value to_value(std::string_view key, std::string_view text);

/// As `parse_arguments`, for keys that a program gives by name.
Arguments checked_arguments(Arguments arguments);

}  // namespace tercel
