// Prints, as JSON, how fast one core multiplies and how fast it reads memory.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "backends/cpu/kernels/target.h"
#include "base/allocate.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "limits.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

// Each round is twelve independent multiply-adds.
float multiply_add(std::int64_t rounds, float seed) {
  Vector sums[12];
  NETLIFT_UNROLL for (int index = 0; index < 12; ++index) sums[index] = splat(seed + index);
  const Vector factor = splat(seed);
  for (std::int64_t round = 0; round < rounds; ++round) {
    NETLIFT_UNROLL for (Vector& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  Vector total = zeros();
  NETLIFT_UNROLL for (const Vector sum : sums) total += sum;
  return sum_of_lanes(total);
}

// Reads four places at once, which keeps more requests to memory in flight than one does.
float read_all(const float* data, std::int64_t size) {
  Vector sums[4] = {zeros(), zeros(), zeros(), zeros()};
  for (std::int64_t at = 0; at < size / 4; at += lanes) {
    NETLIFT_UNROLL for (int part = 0; part < 4; ++part) sums[part] +=
        load(data + part * (size / 4) + at);
  }
  return sum_of_lanes(sums[0] + sums[1] + sums[2] + sums[3]);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {
namespace {

HWY_EXPORT(multiply_add);
HWY_EXPORT(read_all);

template <class Work>
double least_nanoseconds(Work work) {
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int turn = 0; turn < 20; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    [[maybe_unused]] const volatile float result = work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

void print_limits() {
  const Target target = host_target(1);
  constexpr std::int64_t rounds = 10'000'000;
  const double multiplying =
      least_nanoseconds([] { return HWY_DYNAMIC_DISPATCH(multiply_add)(rounds, 0.5F); });

  constexpr std::int64_t size = 100'000'000;
  const auto data = std::reinterpret_pointer_cast<float>(allocate(size * sizeof(float)));
  std::fill_n(data.get(), size, 1.0F);
  const double reading =
      least_nanoseconds([&] { return HWY_DYNAMIC_DISPATCH(read_all)(data.get(), size); });

  std::cout << R"({"simd": ")" << target.name << R"(", "gigaflops": )"
            << 2.0 * 12 * target.lanes * rounds / multiplying << R"(, "gigabytes_per_second": )"
            << size * sizeof(float) / reading << R"(, "cache_bytes": )"
            << std::min(sysconf(_SC_LEVEL3_CACHE_SIZE), 32L << 20) << "}\n";
}

}  // namespace
}  // namespace netlift::kernels

int main() { netlift::kernels::print_limits(); }  // NOLINT(bugprone-exception-escape)
#endif
