#pragma once

#include <span>

#include "base/tensor.h"
#include "spec/candidates.h"
#include "spec/model_info.h"
#include "tercel/result.h"

namespace tercel {

/// Fills in what the task gives of `result`, whose `geometry` is set. `outputs` are those of this one
/// picture, without the batch axis, in any numeric type.
void postprocess(std::span<const Tensor> outputs, const HeadLayout& head, const Selection& selection, Result& result);

/// The same for a head that finds objects.
void postprocess(const HeadValues& values, const HeadLayout& head, const Selection& selection, Result& result);

}  // namespace tercel
