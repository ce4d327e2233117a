#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <thread>

#include "base/text.h"

namespace tercel {

namespace {

/// Version 2 has "<quota> <period>" in one file, and version 1 a file for each. "max" and -1 are no quota.
std::optional<int> quota_in(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(static_cast<int>((quota + period - 1) / period)) : std::nullopt;
}

}  // namespace

int cores_by_quota(const std::filesystem::path& membership, const std::filesystem::path& mounts) {
  int cores = INT_MAX;
  std::ifstream lines(membership);
  // Each line is "<number>:<controllers>:<group>", and version 2 names no controllers.
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    // Each group above binds too. In a container, the top may be the only one that is mounted.
    std::filesystem::path folder = mounts / controllers;
    for (const std::string_view name : split(group, '/'))
      cores = std::min(cores, quota_in(folder /= name).value_or(cores));
  }
  return cores;
}

int available_cores() {
  static const int quota = cores_by_quota("/proc/self/cgroup", "/sys/fs/cgroup");
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int cores = is_known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(std::min(cores, quota), 1);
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
