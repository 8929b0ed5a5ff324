#include "support/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

/// Without a quota, v2 says "max" and v1 says -1.
std::optional<int> quotaOf(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

}  // namespace

std::optional<int> cpuQuota(const fs::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, and v2 names no controllers.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    const fs::path mount = root / (controllers.empty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A container may know its group by the node's path, and have it mounted at the top.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto cores = quotaOf(mount / group))
        least = std::min(least.value_or(*cores), *cores);
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace rankscope
