#pragma once

#include "backends/backend.h"
#include "spec/interface.h"

namespace tercel {

/// Makes a program take and give floats where its file says that integers stand for them, and give its maps with their
/// channels first. A program that needs neither is returned as it is.
std::unique_ptr<Program> adapt(std::unique_ptr<Program> program, const Interface& interface);

}  // namespace tercel
