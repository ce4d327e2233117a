#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/paddle/program.h"

namespace tercel::paddle {

/// A constant for each parameter, named as its variable, and with no elements.
std::vector<Constant> declare_weights(const Program& program);

/// The same, with the elements from the content of a .pdiparams file. That has no names, so its records' types are the
/// only way to tell that it belongs to another program, which is an Error.
std::vector<Constant> read_weights(const Program& program, std::string_view bytes,
                                   const std::shared_ptr<const void>& owner);

}  // namespace tercel::paddle
