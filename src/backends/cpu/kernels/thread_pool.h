#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "backends/cpu/kernels/range.h"

namespace netlift::kernels {

/// The cores that this process may run on, or its cgroup's CPU quota, rounded up, if that is less.
int usable_cores();

/// Runs the parts of a loop in parallel, on the calling thread and on worker threads. The workers
/// flush denormals to zero whenever the caller does.
///
/// They start with the first loop that is worth sharing, and again in a forked child. After that, a
/// loop allocates nothing. No more threads run than there are usable cores, so one part must never
/// wait for another. A pool belongs to one thread at a time.
class ThreadPool {
 public:
  static constexpr int most_threads = 1024;
  /// About 5 microseconds. Less work than this is done sooner than it is handed to a worker.
  static constexpr std::int64_t least_shared_cycles = 16'000;

  /// `threads` counts the caller; 0 stands for `usable_cores()`.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return threads_; }

  /// Calls `work(Range)` on parts that cover [0, count), and returns when all are done.
  /// `cycles` is a rough cost of one index. `work` must not throw or use the pool.
  template <class Work>
  void split(std::int64_t count, std::int64_t cycles, const Work& work) {
    const std::int64_t parts = threads_ == 1 ? 1 : part_count(count, cycles);
    if (parts == 1) return work(Range{0, count});
    share({count, parts, &work,
           [](const void* erased, Range range) { (*static_cast<const Work*>(erased))(range); }});
  }

  /// Calls `work(part)` for each of `count` long parts. Each can find its scratch memory by number.
  template <class Work>
  void share_parts(std::int64_t count, const Work& work) {
    split(count, 2 * least_shared_cycles, [&](Range parts) {
      for (std::int64_t part = parts.begin; part < parts.end; ++part) work(part);
    });
  }

 private:
  struct Loop {
    std::int64_t count;
    std::int64_t parts;
    const void* work;
    void (*call)(const void* work, Range range);
  };
  class Workers;

  std::int64_t part_count(std::int64_t count, std::int64_t cycles) const;
  void share(const Loop& loop);
  void abandon_inherited_workers();

  int threads_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace netlift::kernels
