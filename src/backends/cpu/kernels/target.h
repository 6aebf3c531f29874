#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace netlift::kernels {

/// All that planning knows about a machine.
struct Target {
  /// The SIMD instruction set: "avx512", "avx2", "neon" or "portable".
  std::string name;
  /// The floats in a vector.
  int lanes;
  int registers;
  /// One core's data caches.
  std::int64_t l1_bytes;
  std::int64_t l2_bytes;
  int threads;
};

/// This machine, with the instruction set that the kernels run on. The first call makes that the
/// one in the environment variable NETLIFT_SIMD, if it is set.
Target host_target(int threads);

/// The instruction sets that both this build and this machine have, best first.
std::vector<std::string> instruction_sets();

/// Makes every kernel in the process run on one of `instruction_sets()`, or on the best if `name`
/// is empty. No kernel may be running.
void use_instruction_set(const std::string& name);

}  // namespace netlift::kernels
