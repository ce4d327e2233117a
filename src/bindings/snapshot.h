#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bindings/convert.h"
#include "tercel/result.h"

namespace tercel::python {

using Sides = std::pair<std::size_t, std::size_t>;  ///< Height and width.

/// Grey, or the first three channels as BGR.
Image view_of(const PixelArray& pixels);

/// A Python result as it is now, after any indexing or update.
struct Snapshot {
  Snapshot(const nb::dict& parts, Sides shape, const nb::list& class_names, std::optional<PixelArray> picture,
           const ImageInfo* geometry);

  /// This, with what Python does not hold of the result that it was made from: its source and its times.
  Result in_place_of(const Result& original) const;

  std::optional<PixelArray> pixels;  ///< That the result's image may borrow.
  Result result;
  std::vector<std::string> names;
};

}  // namespace tercel::python
