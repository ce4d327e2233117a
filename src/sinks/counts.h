#pragma once

#include <list>
#include <map>
#include <mutex>

#include "sinks/render/text_forms.h"
#include "tercel/zones.h"

namespace tercel {

/// The rows of counts.csv: those of the sources that have ended, and a counter for each that has not. A program's calls
/// share it, each holding the `mutex` while it uses the rest.
class CountTable {
 public:
  struct Source {
    std::string path;
    ZoneCounter counter;
    bool has_tracks = false;
  };

  std::mutex mutex;
  std::vector<std::string> names;  ///< Of the classes.
  std::list<Source> open;
  /// For tracks that go on from file to file and from call to call: their one source, and the trackers that it follows.
  std::optional<Source> lasting;
  std::weak_ptr<const void> trackers;

  void end(const Source& source);
  /// The whole file.
  std::string text() const;

 private:
  std::map<std::string, std::string> ended_;  // By path.
};

}  // namespace tercel
