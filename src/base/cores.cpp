#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#include "base/text.h"

namespace tercel {

int available_cores() {
  std::int64_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  // "<quota> <period>" in microseconds. The quota is the word "max" if there is none.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
#endif
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

const std::string& cpu_identity() {
  static const std::string identity = [] {
    std::string lines;
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line) && !line.empty();) {  // The first core's.
      if (is_one_of(line.substr(0, line.find_first_of(" \t")), {"vendor_id", "model", "flags", "Features", "CPU"}))
        lines += line + '\n';
    }
    return lines;
  }();
  return identity;
}

}  // namespace tercel
