#include "backends/cpu/kernels/thread_pool.h"

#include <sched.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <thread>

#include "support/tensors.h"

namespace netlift::test {
namespace {

using kernels::Range;
using kernels::ThreadPool;

constexpr std::int64_t costly = ThreadPool::least_shared_cycles;

bool visits_each_index_once(ThreadPool& pool, std::int64_t count) {
  std::vector<std::atomic<int>> visits(count);
  pool.split(count, costly, [&](Range range) {
    for (std::int64_t index = range.begin; index < range.end; ++index) ++visits[index];
  });
  return std::ranges::all_of(visits, [](const auto& visited) { return visited == 1; });
}

// Returns only once every thread that the pool starts is inside the loop.
void meet(ThreadPool& pool) {
  const int running = std::min(pool.threads(), kernels::usable_cores());
  std::latch everyone(running);
  pool.split(running, costly, [&](Range) { everyone.arrive_and_wait(); });
}

TEST(ThreadPool, VisitsEachIndexOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int loop = 0; loop < 500; ++loop) ASSERT_TRUE(visits_each_index_once(pool, loop % 50));
  }
}

TEST(ThreadPool, WakesWorkersThatFellAsleep) {
  ThreadPool pool(3);
  meet(pool);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  meet(pool);
  EXPECT_TRUE(visits_each_index_once(pool, 100));
}

TEST(ThreadPool, LeavesSmallWorkToTheCaller) {
  ThreadPool pool(4);
  std::vector<std::thread::id> callers;
  pool.split(100, 10, [&](Range) { callers.push_back(std::this_thread::get_id()); });
  EXPECT_THAT(callers, ::testing::ElementsAre(std::this_thread::get_id()));
}

TEST(ThreadPool, StartsNewWorkersInAForkedChild) {
  ThreadPool pool(3);
  meet(pool);
  EXPECT_EXIT((meet(pool), std::_Exit(visits_each_index_once(pool, 100) ? 0 : 1)),
              ::testing::ExitedWithCode(0), "");
  meet(pool);
}

TEST(ThreadPool, RefusesAnAbsurdNumberOfThreads) {
  EXPECT_REFUSED(ThreadPool(-1), "from 0 to 1024, not -1");
  EXPECT_REFUSED(ThreadPool(100'000), "not 100000");
}

#ifdef __linux__
TEST(ThreadPool, KeepsToTheCoresThatMayBeUsed) {
  std::thread([] {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_core), &one_core), 0);
    EXPECT_EQ(ThreadPool(0).threads(), 1);

    ThreadPool pool(8);
    const std::thread::id caller = std::this_thread::get_id();
    pool.split(32, costly, [&](Range) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      EXPECT_EQ(std::this_thread::get_id(), caller);
    });
  }).join();
}
#endif

}  // namespace
}  // namespace netlift::test
