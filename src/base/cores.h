#pragma once

#include <filesystem>
#include <string>

namespace tercel {

/// The cores that this process may use: those of its affinity mask, within its container's quota. At least 1.
int available_cores();

/// The cores that control groups of either version leave a process, rounded up, or INT_MAX. The paths are those of its
/// /proc/self/cgroup and of /sys/fs/cgroup.
int cores_by_quota(const std::filesystem::path& membership, const std::filesystem::path& mounts);

/// The CPU's model and features, for telling one machine from another. Empty if the system does not say.
const std::string& cpu_identity();

}  // namespace tercel
