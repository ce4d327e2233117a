#pragma once

#include "evaluation/scorer.h"
#include "sinks/render/text_forms.h"
#include "sinks/run_folder.h"

namespace tercel {

/// For `val`'s `visualize`: draws the hits, misses and false boxes of the pictures with the most mistakes. Gives how
/// many.
std::size_t save_worst_pictures(const Report& report, Names names, RunFolder& folder);

}  // namespace tercel
