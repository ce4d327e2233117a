#pragma once

#include "cpu/plan/draft.h"

namespace tercel::cpu {

/// Those of a Convolution or a Linear, with their weights as the rewrites have left them. A Linear's are 1 x 1.
Filters filters_of(const Draft& draft, const Operation& layer);

}  // namespace tercel::cpu
