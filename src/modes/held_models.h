#pragma once

#include <map>
#include <mutex>
#include <string>

#include "pipeline/locate.h"

namespace tercel {

/// The models that one object of a program has opened, each as it was then. Training may write a file again at any
/// time, and the object must go on with the weights that it has. It is safe to share between threads.
class HeldModels {
 public:
  /// As `locate_model`, but only the first call for a location reads it. A model that is too large to hold, or that
  /// only its runtime reads, throws if its file has changed since.
  LocatedModel locate(const fs::path& location, const LoadOptions& options);

  Locator locator() {
    return [this](const fs::path& location, const LoadOptions& options) { return locate(location, options); };
  }

 private:
  struct Held {
    LocatedModel model;
    OpenOptions options;
    std::set<fs::path> files;
    std::string state_of_files;
  };

  std::mutex mutex_;
  std::map<fs::path, Held> held_;
};

}  // namespace tercel
