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
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "backends/cpu/kernels/denormals.h"
#include "base/fail.h"

namespace netlift::kernels {
namespace {

// Long enough to bridge the small steps between two shared ones, since waking a thread takes tens
// of microseconds, and short enough that an idle session costs nothing.
constexpr std::chrono::microseconds spinning_time{200};

// More parts than threads, so that a thread that starts late or is interrupted delays little.
constexpr std::int64_t parts_per_thread = 4;

// How many forks lie between the first call and this process.
int fork_count() {
  static std::atomic<int> forks = 0;
#ifndef _WIN32
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
#endif
  return forks;
}

// Returns false if the time ran out first.
template <class Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + spinning_time;
  do {
    for (int turn = 0; turn < 16; ++turn) {
      hwy::Pause();
      if (condition()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

// The caller waits for parts, not for workers, so a worker that sleeps through a loop delays
// nobody.
class ThreadPool::Crew {
 public:
  explicit Crew(int workers) {
    try {
      while (std::ssize(workers_) < workers) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error& error) {
      stop();
      fail("cannot start ", workers + 1, " threads: ", error.what());
    }
  }
  ~Crew() { stop(); }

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

  // `loop_` is read only while holding a part, when the caller cannot have moved on.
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
    for (std::thread& worker : workers_) worker.join();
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
  std::vector<std::thread> workers_;
};

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

ThreadPool::ThreadPool(int threads)
    : threads_(threads == 0 ? std::min(usable_cores(), most_threads) : threads) {
  require(threads >= 0 && threads <= most_threads, "the number of threads must be from 0 to ",
          most_threads, ", not ", threads);
}

ThreadPool::~ThreadPool() { abandon_parents_crew(); }

// A forked child has none of the workers and may have their lock held, so it cannot even stop them.
void ThreadPool::abandon_parents_crew() {
  if (crew_ && crew_->is_from_parent_process()) std::ignore = crew_.release();
}

std::int64_t ThreadPool::part_count(std::int64_t count, std::int64_t cycles) const {
  const std::int64_t least_part = 1 + least_shared_cycles / (cycles + 1);
  const std::int64_t parts = std::min(count / least_part, threads_ * parts_per_thread);
  return parts <= threads_ ? std::max<std::int64_t>(parts, 1) : parts / threads_ * threads_;
}

void ThreadPool::share(const Loop& loop) {
  abandon_parents_crew();
  if (!crew_) crew_ = std::make_unique<Crew>(threads_ - 1);
  crew_->run(loop);
}

}  // namespace netlift::kernels
