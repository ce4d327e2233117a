#pragma once

#include "cpu/layers/workspace.h"
#include "cpu/ops/windows.h"

namespace tercel::cpu {

/// Consecutive outputs of a row whose windows have the same taps inside the input.
struct Run {
  Tile first;
  Extent first_tap;  ///< Counted row by row.
};

/// Calls `visit` for runs that together make up the output, with their places and sizes filled in.
void for_each_run(const Slides& slides, const Map& in, const Map& out, Workspace& workspace,
                  const std::function<void(Windows, const Run&)>& visit);

enum class Pooling : std::uint8_t { maximum, average, average_with_padding };

void pool(const Kernels& kernels, Pooling pooling, const Slides& slides, const Map& in, const Map& out,
          Workspace& workspace);

/// The mean of each channel. `out` has one pixel for each picture.
void average_all(const Kernels& kernels, const Map& in, const Map& out, Workspace& workspace);

}  // namespace tercel::cpu
