#pragma once

#include <filesystem>
#include <optional>

namespace netlift {

/// How many cores' worth of CPU time this process may use, as `docker run --cpus` or a Kubernetes
/// limit sets it: the lowest quota of its Linux control group and of that group's ancestors, under
/// cgroup v1 or v2. Returns nothing if there is no quota, or if it cannot be read.
///
/// `root` is where /proc and /sys are found.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace netlift
