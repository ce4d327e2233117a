#pragma once

#include "keys/field.h"
#include "keys/settings.h"

namespace tercel {

/// A row of the table of keys. A name has several rows if it sets different members in different modes.
struct Key {
  enum Flag : std::uint16_t {
    loads = 1U << 0U,    ///< It says how a model is loaded. Python keeps it from call to call, and for the other modes.
    calls = 1U << 1U,    ///< It says how a loaded model gets from a source to its results.
    neutral = 1U << 2U,  ///< It cannot change a result, so a job may be continued with another value.
    names_file = 1U << 3U,  ///< Results depend on the content of that file.
    unsets = 1U << 4U,      ///< In Python, None is a choice, and does not leave a kept key as it is.
    owns_comma = 1U << 5U,  ///< A last comma is part of the value.
    verbatim = 1U << 6U,    ///< On the command line, "none" and quotes are part of the value.
    any_text = 1U << 7U,    ///< So are brackets and digits, wherever it is given.
  };

  std::string_view name;
  unsigned modes;  ///< A bit for each Mode.
  unsigned flags;
  Field field;
  std::string_view help;  ///< Empty for a key that is accepted and not needed.

  bool is_in(Mode mode) const { return (modes >> static_cast<unsigned>(mode) & 1U) != 0; }
  bool has(Flag flag) const { return (flags & flag) != 0; }
};

/// The table, with its fields tied to these settings, in the order of the help.
std::vector<Key> keys_for(Settings& settings);

/// The rows of one mode, with its defaults. Their fields must not be read into.
std::span<const Key> keys_of(Mode mode);
/// Null if the mode has no such key.
const Key* find_key(std::string_view name, Mode mode);
/// The first row of that name in any mode, or null.
const Key* find_key(std::string_view name);
/// Whether that row is there and has the flag.
bool key_has(std::string_view name, Key::Flag flag);

/// A line for each key of the mode, with its default and its range. For `track`, only those that differ from `predict`.
std::string describe_keys(Mode mode);

}  // namespace tercel
