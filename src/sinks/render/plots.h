#pragma once

#include <span>
#include <string>
#include <vector>

#include "tercel/image.h"

namespace tercel {

struct PlotTitles {
  std::string top;
  std::string x;
  std::string y;
};

struct PlotLine {
  std::string name;
  std::span<const double> values;  ///< From 0 to 1, for x evenly from 0 to 1.
};

/// The last line is bold. The others have a colour and a name each, unless there are too many.
Image plot_lines(const PlotTitles& titles, std::span<const PlotLine> lines);

/// `cells` is square, row by row, and `names` are those of both its rows and its columns.
Image plot_matrix(const PlotTitles& titles, std::span<const std::string> names, std::span<const double> cells,
                  int decimals);

}  // namespace tercel
