// Without libFuzzer: runs the target once on each file that is named.

#include <cstdio>
#include <span>

#include "base/file.h"
#include "base/limits.h"
#include "targets.h"

int main(int argc, char** argv) {
  for (const char* file : std::span(argv + 1, argv + argc)) {
    std::puts(file);
    std::fflush(stdout);
    const auto bytes = tercel::File::open(file, tercel::ErrorKind::input).read(tercel::limits::kFileBytes);
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
}
