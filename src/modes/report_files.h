#pragma once

#include <string>

#include "modes/validation.h"
#include "publish/run_folder.h"

namespace tercel {

std::string metrics_json(const Validated& outcome);

/// The curves and the confusion matrix, under Ultralytics' file names.
void save_plots(const Report& report, Names names, const RunFolder& folder);

}  // namespace tercel
