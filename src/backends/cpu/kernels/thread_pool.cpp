#include "backends/cpu/kernels/thread_pool.h"

#include <hwy/cache_control.h>

#ifdef __linux__
#include <sched.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "backends/cpu/kernels/denormals.h"
#include "base/cpu_quota.h"
#include "base/fail.h"

namespace netlift::kernels {
namespace {

// A thread that has nothing to do spins for this long before it sleeps. Waking it would take tens
// of microseconds, so it should stay awake through the small steps between two parallel ones.
constexpr std::chrono::microseconds spinning_time{200};
// After this long it offers its core to other threads as it spins. On a busy machine, the thread
// that it waits for may be one of them.
constexpr std::chrono::microseconds time_before_yielding{40};

// A loop has more parts than threads, so that the others can take over the share of a thread that
// starts late or is interrupted.
constexpr std::int64_t parts_per_thread = 4;

// A number that changes in the child process at each fork.
int fork_count() {
  static std::atomic<int> forks = 0;
#ifndef _WIN32
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
#endif
  return forks;
}

// Returns false if the spinning time ran out before the condition held.
template <class Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    for (int turn = 0; turn < 16; ++turn) {
      hwy::Pause();
      if (condition()) return true;
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= spinning_time) return false;
    if (waited >= time_before_yielding) std::this_thread::yield();
  }
}

int cores_in_affinity_mask() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace

// The worker threads, and the state through which they claim the parts of a loop. The calling
// thread takes parts too, and waits only until all parts are done. So a worker that sleeps through
// a whole loop delays nothing.
class ThreadPool::Workers {
 public:
  explicit Workers(int count) {
    try {
      while (std::ssize(threads_) < count) threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error& error) {
      stop();
      fail(ErrorKind::limit, "cannot start ", count + 1, " threads: ", error.what());
    }
  }
  ~Workers() { stop(); }

  bool is_from_parent_process() const { return forks_ != fork_count(); }

  void run(const Loop& loop) {
    loop_ = loop;
    caller_flushes_denormals_ = flushes_denormals();
    unfinished_ = loop.parts;
    unclaimed_ = loop.parts;
    wake(work_arrived_);
    take_parts(false);
    wait(work_finished_, [this] { return unfinished_ == 0; });
  }

 private:
  struct Signal {
    std::condition_variable condition;
    std::atomic<int> sleepers = 0;
  };

  template <class Condition>
  void wait(Signal& signal, Condition condition) {
    if (spin_until(condition)) return;
    std::unique_lock lock(mutex_);
    ++signal.sleepers;
    signal.condition.wait(lock, condition);
    --signal.sleepers;
  }

  void wake(Signal& signal) {
    if (signal.sleepers == 0) return;
    const std::lock_guard lock(mutex_);
    signal.condition.notify_all();
  }

  // A thread reads `loop_` only after it has claimed a part. The caller cannot start the next loop,
  // and so overwrite `loop_`, until that part is finished.
  void take_parts(bool is_worker) {
    std::int64_t left = unclaimed_;
    while (left > 0) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      if (is_worker) set_flushes_denormals(caller_flushes_denormals_);
      loop_.call(loop_.work, Range{0, loop_.count}.part(loop_.parts - left, loop_.parts));
      if (--unfinished_ == 0) wake(work_finished_);
      left = unclaimed_;
    }
  }

  void serve() {
    while (!is_stopping_) {
      take_parts(true);
      wait(work_arrived_, [this] { return unclaimed_ > 0 || is_stopping_; });
    }
  }

  void stop() {
    is_stopping_ = true;
    wake(work_arrived_);
    for (std::thread& worker : threads_) worker.join();
  }

  Loop loop_{};
  bool caller_flushes_denormals_ = false;
  std::atomic<std::int64_t> unclaimed_ = 0;
  std::atomic<std::int64_t> unfinished_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  Signal work_arrived_;
  Signal work_finished_;
  const int forks_ = fork_count();
  std::vector<std::thread> threads_;
};

int usable_cores() {
  static const std::optional<double> quota = cpu_quota();
  const int cores = cores_in_affinity_mask();
  return quota && *quota < cores ? static_cast<int>(std::ceil(*quota)) : cores;
}

ThreadPool::ThreadPool(int threads)
    : threads_(threads == 0 ? std::min(usable_cores(), most_threads) : threads) {
  require(threads >= 0 && threads <= most_threads, "the number of threads must be from 0 to ",
          most_threads, ", not ", threads);
}

ThreadPool::~ThreadPool() { abandon_inherited_workers(); }

// A forked child has none of its parent's threads, and their mutex may have been copied while
// locked. Destroying the workers would hang, so the object is leaked.
void ThreadPool::abandon_inherited_workers() {
  if (workers_ && workers_->is_from_parent_process()) std::ignore = workers_.release();
}

std::int64_t ThreadPool::part_count(std::int64_t count, std::int64_t cycles) const {
  const std::int64_t least_part = 1 + least_shared_cycles / (cycles + 1);
  const std::int64_t parts = std::min(count / least_part, threads_ * parts_per_thread);
  return parts <= threads_ ? std::max<std::int64_t>(parts, 1) : parts / threads_ * threads_;
}

void ThreadPool::share(const Loop& loop) {
  abandon_inherited_workers();
  // Threads beyond the cores would only take turns with the others, and spin in their time.
  if (!workers_) workers_ = std::make_unique<Workers>(std::min(threads_, usable_cores()) - 1);
  workers_->run(loop);
}

}  // namespace netlift::kernels
