#pragma once

#include "graph/graph.h"

namespace tercel {

/// The same computation for one shape of its input, in the forms that OpenCV 4.6 reads. Its outputs declare their
/// shapes. Throws for a form that OpenCV would take, and compute wrongly.
GraphModel rewritten_for_opencv(GraphModel model, const Shape& input);

}  // namespace tercel
