#include "base/error.h"
#include "graph/edit.h"
#include "passes/passes.h"

namespace tercel {
namespace {

void fix(Dim& dim, int size, std::string_view what) {
  if (dim.constant().value_or(-1) > 0 && dim != size) {
    fail(ErrorKind::argument, "its {} is fixed at {}, and cannot be {}", what, dim.to_string(), size);
  }
  dim = size;
}

}  // namespace

void fix_input(GraphModel& model, std::optional<int> batch, std::optional<Size> size) {
  Dims& shape = picture_input(model.graph);
  if (batch) fix(shape[0], *batch, "batch");
  if (size) {
    fix(shape[2], size->height, "height");
    fix(shape[3], size->width, "width");
  }
  fold_constants(model);
}

}  // namespace tercel
