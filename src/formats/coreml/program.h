#pragma once

#include "formats/coreml/call.h"

namespace tercel::coreml {

/// Adds the main function of an ML Program to the scope's graph, and gives the names of its results. The graph's input
/// is in 0..1, also where the program takes a picture, whose levels go up to 255.
std::vector<std::string> lower_program(protobuf::Message program, bool takes_picture, Scope& scope);

}  // namespace tercel::coreml
