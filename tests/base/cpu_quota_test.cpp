#include "base/cpu_quota.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "support/scratch.h"

namespace netlift::test {
namespace {

// The quota on a system that has these files.
std::optional<double> quota_with(const std::map<std::string, std::string>& files) {
  const Scratch root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root.folder() / name).parent_path());
    root.write(name, content);
  }
  return cpu_quota(root.folder());
}

constexpr const char* v2_mount =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(CpuQuota, IsTheLowestAmongACgroupAndItsAncestors) {
  EXPECT_EQ(quota_with({{"proc/self/mountinfo", v2_mount},
                        {"proc/self/cgroup", "0::/pods/pod/app\n"},
                        {"sys/fs/cgroup/pods/cpu.max", "800000 100000\n"},
                        {"sys/fs/cgroup/pods/pod/cpu.max", "150000 100000\n"},
                        {"sys/fs/cgroup/pods/pod/app/cpu.max", "max 100000\n"},
                        {"sys/fs/cgroup/pods/other/cpu.max", "10000 100000\n"}}),
            1.5);
}

TEST(CpuQuota, IsFoundInAContainerThatSeesOnlyItsOwnV1Cgroup) {
  EXPECT_EQ(
      quota_with({{"proc/self/mountinfo",
                   "1 0 0:1 /docker/ab /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
                   "2 0 0:2 /docker/ab /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"},
                  {"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/ab/job\n"},
                  {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                  {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                  {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n"},
                  {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n"}}),
      4);
}

TEST(CpuQuota, IsAbsentIfNoneIsSetOrReadable) {
  EXPECT_EQ(quota_with({}), std::nullopt);
  for (const char* content : {"max 100000\n", "", "100000 0\n", "nonsense"}) {
    EXPECT_EQ(quota_with({{"proc/self/mountinfo", v2_mount},
                          {"proc/self/cgroup", "0::/\n"},
                          {"sys/fs/cgroup/cpu.max", content}}),
              std::nullopt);
  }
}

}  // namespace
}  // namespace netlift::test
