#pragma once

#include <string>
#include <string_view>

// How the lines of a job tell its inputs apart.

namespace tercel {

struct LineName {
  std::string path;  ///< As the line spells it.
  /// Only where `path` could stand for several inputs: a URL with hidden parts, or a name that is not UTF-8.
  std::string id;

  /// The same for all lines of one input, and for no others.
  std::string key() const { return id.empty() ? path : path + '\n' + id; }
};

/// The `salt` is the job's secret. Without it, an id is no help in guessing a hidden part.
LineName line_name(const std::string& location, std::string_view salt);

/// The path that a job of version 1 wrote for this input. Empty if that says too little to recognise the input by.
std::string path_in_version_1(const std::string& location);

}  // namespace tercel
