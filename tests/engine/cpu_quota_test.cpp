// The files are as the kernel's cgroup-v2.rst and sched-bwc.rst describe them.
#include "support/cpu_quota.hpp"

#include <gtest/gtest.h>

#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

TEST(CpuQuota, IsTheStrictestOfAGroupAndItsAncestorsRoundedUp) {
  const TempDir root;
  putFile(root / "proc/self/cgroup", "0::/pods/pod/app\n");
  putFile(root / "sys/fs/cgroup/pods/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(cpuQuota(root.path()), std::nullopt);
  putFile(root / "sys/fs/cgroup/pods/cpu.max", "6400000 100000\n");
  putFile(root / "sys/fs/cgroup/pods/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpuQuota(root.path()), 3);
}

TEST(CpuQuota, IsFoundAtTheTopOfAContainersVersion1Mount) {
  const TempDir root;
  putFile(root / "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n");
  putFile(root / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  putFile(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpuQuota(root.path()), std::nullopt);
  putFile(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpuQuota(root.path()), 1);
}

}  // namespace
}  // namespace rankscope::testing
