#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "backends/cpu/kernels/target.h"
#include "backends/cpu/kernels/thread_pool.h"
#include "runtime/backend.h"
#include "runtime/program.h"

namespace netlift::cpu {

/// Runs a program's segments on the SIMD kernels, for one engine.
class Backend final : public runtime::Backend {
 public:
  /// The program must outlive the back end. 0 threads stands for the cores that the process may
  /// use.
  Backend(const runtime::Program& program, int threads);
  /// Plans for the caches and threads of `target`, whatever this machine has.
  Backend(const runtime::Program& program, kernels::Target target);

  std::unique_ptr<runtime::Planner> choose_steps(const Graph& segment,
                                                 const runtime::ShapeSolver& solver) override;
  int threads() const override { return pool_.threads(); }
  std::int64_t working_bytes() const override { return arena_bytes_; }
  void trim() override;

  const runtime::Program& program() const { return program_; }
  const kernels::Target& target() const { return target_; }
  kernels::ThreadPool& pool() { return pool_; }

  /// Working memory of at least this size. Only one segment runs at a time, and none keeps anything
  /// here between runs, so all share it.
  std::byte* arena(std::int64_t bytes) {
    most_bytes_asked_ = std::max(most_bytes_asked_, bytes);
    if (bytes > arena_bytes_) resize_arena(bytes);
    return arena_.get();
  }

 private:
  void resize_arena(std::int64_t bytes);

  const runtime::Program& program_;
  kernels::ThreadPool pool_;
  kernels::Target target_;
  std::shared_ptr<std::byte> arena_;
  std::int64_t arena_bytes_ = 0;
  std::int64_t most_bytes_asked_ = 0;
};

}  // namespace netlift::cpu
