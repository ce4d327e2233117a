#pragma once

#include <string>
#include <vector>

#include "keys/settings.h"
#include "sinks/console.h"
#include "tercel/model.h"

namespace tercel {

struct ServedModel {
  std::string name;
  Model model;
  Arguments defaults;  ///< The keys of a call that the server was given, which a request's override.
  Settings usual;      ///< What they come to.
  /// For a request that has the machine to itself, and for one of several.
  Performance when_alone = Performance::latency;
  Performance when_busy = Performance::throughput;
  std::size_t workers = 1;  ///< Threads that keep it busy.
};

/// Loads and warms what `model=` names: one model, under its file's stem, or those of a map, in its order.
std::vector<ServedModel> load_served_models(const Arguments& arguments, Console& console);

}  // namespace tercel
