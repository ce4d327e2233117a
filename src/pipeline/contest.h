#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pipeline/compiler.h"

namespace tercel {

/// The setups that a model may run in. The first of each list is where it starts.
struct Contest {
  std::vector<const BackendEntry*> backends;
  std::vector<int> streams;

  Setup first() const { return {backends.front(), streams.front()}; }
  bool is_open() const { return backends.size() > 1 || streams.size() > 1; }
  std::string name() const;
};

struct Winner {
  Setup setup;
  std::unique_ptr<Program> program;  ///< For the measured shape alone, if its back end `compiles_ahead`.
};

/// Measures the back ends on an input of this shape, and then the streams of the best. One that fails, or whose outputs
/// differ from the first one's, is left out. It needs the cores to itself.
Winner hold_contest(const Contest& contest, const Compiler& compiler, const Shape& input);

/// Runs each request once, side by side, on a plain input. Gives the milliseconds for each pass.
double run_side_by_side(std::span<Request* const> requests, const Shape& input);

}  // namespace tercel
