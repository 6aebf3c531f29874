#include "backends/cpu/kernels/target.h"

#include <cstdlib>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

#include "base/fail.h"
#include "base/text/suggestion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/target.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

void describe(Target& target, std::int64_t& id) {
  target.lanes = lanes;
  target.registers = registers;
  id = HWY_TARGET;
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {
namespace {

HWY_EXPORT(describe);

std::string name_of(std::int64_t id) {
  if (id == HWY_AVX3) return "avx512";
  if (id == HWY_AVX2) return "avx2";
  return id == HWY_EMU128 || id == HWY_SCALAR ? "portable" : "neon";
}

// The instruction sets that can run here, best first. Highway gives better ones lower bits.
std::vector<std::int64_t> usable_ids() {
  static const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  std::vector<std::int64_t> ids;
  for (std::int64_t rest = usable; rest != 0; rest &= rest - 1) ids.push_back(rest & -rest);
  return ids;
}

// Only glibc reports the cache sizes, and not for every processor. Otherwise the defaults stay.
void read_cache_sizes([[maybe_unused]] Target& target) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const std::int64_t l1 = sysconf(_SC_LEVEL1_DCACHE_SIZE);
  static const std::int64_t l2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (l1 > 0) target.l1_bytes = l1;
  if (l2 > 0) target.l2_bytes = l2;
#endif
}

}  // namespace

Target host_target(int threads) {
  [[maybe_unused]] static const bool is_chosen = [] {
    if (const char* name = std::getenv("NETLIFT_SIMD")) use_instruction_set(name);
    return true;
  }();
  Target target{.l1_bytes = 32 << 10, .l2_bytes = 512 << 10, .threads = threads};
  std::int64_t id = 0;
  HWY_DYNAMIC_DISPATCH(describe)(target, id);
  target.name = name_of(id);
  read_cache_sizes(target);
  return target;
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t id : usable_ids()) names.push_back(name_of(id));
  return names;
}

void use_instruction_set(const std::string& name) {
  if (name.empty()) return hwy::SetSupportedTargetsForTest(0);
  for (const std::int64_t id : usable_ids()) {
    if (name_of(id) == name) return hwy::SetSupportedTargetsForTest(id);
  }
  fail("this machine has no instruction set \"", name, "\"", suggestion(name, instruction_sets()));
}

}  // namespace netlift::kernels
#endif
