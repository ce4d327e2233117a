#pragma once

#include <optional>

#include "output/text_forms.h"
#include "tercel/result.h"

namespace tercel {

struct DrawOptions {
  std::optional<int> line_width;  ///< In pixels; it also sets the size of the text. By default it suits the picture.
  bool boxes = true;              ///< Without them there are no labels either.
  bool labels = true;
  bool confidences = true;
};

/// A BGR copy of `result.image` with the result drawn on it. Safe from any thread.
Image draw(const Result& result, Names names, const DrawOptions& options);

}  // namespace tercel
