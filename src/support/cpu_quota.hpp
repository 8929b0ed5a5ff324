// A container's limit on CPU time. It leaves all of the node's cores in sight, and a thread for
// each would hold a rank in memory for no gain in speed.
#pragma once

#include <filesystem>
#include <optional>

namespace rankscope {

/// The cores that the strictest quota on this process's control group and its ancestors is worth,
/// rounded up. `root` holds `proc` and `sys`. Reads cgroup v1 and v2.
std::optional<int> cpuQuota(const std::filesystem::path& root = "/");

}  // namespace rankscope
