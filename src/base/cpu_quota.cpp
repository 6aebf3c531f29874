#include "base/cpu_quota.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>

namespace netlift {
namespace {

bool lists_cpu_controller(const std::string& comma_separated) {
  return ("," + comma_separated + ",").find(",cpu,") != std::string::npos;
}

// The process's group, as a path from the top of its hierarchy. Each line of the file is
// "id:controllers:path", and that of cgroup v2 names no controllers.
std::optional<std::filesystem::path> own_cgroup(const std::filesystem::path& root, bool is_v2) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (is_v2 ? controllers.empty() : lists_cpu_controller(controllers)) return path;
  }
  return std::nullopt;
}

// Infinite if the group has no quota, which v2 writes as "max" and v1 as -1.
double quota_of_cgroup(const std::filesystem::path& folder, bool is_v2) {
  double quota = 0;
  double period = 0;
  if (is_v2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

// `line` is from mountinfo: "id parent device group folder options... - type source options".
double quota_under_mount(const std::filesystem::path& root, const std::string& line) {
  const std::size_t separator = line.find(" - ");
  if (separator == std::string::npos) return HUGE_VAL;
  std::string skipped;
  std::string type;
  std::string options;
  std::istringstream(line.substr(separator + 3)) >> type >> skipped >> options;
  const bool is_v2 = type == "cgroup2";
  if (!is_v2 && (type != "cgroup" || !lists_cpu_controller(options))) return HUGE_VAL;

  std::filesystem::path mounted_group;
  std::filesystem::path folder;
  std::istringstream(line) >> skipped >> skipped >> skipped >> mounted_group >> folder;
  const std::optional<std::filesystem::path> group = own_cgroup(root, is_v2);
  if (!group) return HUGE_VAL;

  // A container sees only a part of the hierarchy, which often starts at its own group.
  folder = root / folder.relative_path();
  double lowest = quota_of_cgroup(folder, is_v2);
  for (const std::filesystem::path& name : group->lexically_relative(mounted_group)) {
    if (name == "..") break;
    folder /= name;
    lowest = std::min(lowest, quota_of_cgroup(folder, is_v2));
  }
  return lowest;
}

}  // namespace

std::optional<double> cpu_quota(const std::filesystem::path& root) {
  double lowest = HUGE_VAL;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    lowest = std::min(lowest, quota_under_mount(root, line));
  }
  return std::isinf(lowest) ? std::nullopt : std::optional(lowest);
}

}  // namespace netlift
