#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

namespace tercel {

/// The most bytes that this process has had in memory at once.
std::size_t peak_memory();

/// Runs a program, with no shell and with its output discarded. Gives its exit status, or 128 + the signal that ended
/// it.
int run_quietly(std::vector<std::string> command, const std::stop_token& stop);

}  // namespace tercel
