#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "runtime/shapes.h"

// What the runtime asks of a device. The work has three phases, each done as rarely as possible:
// choose kernels once for a segment, plan once for each set of shapes, and run.
namespace netlift::runtime {

/// The time that one step took.
struct StepTime {
  /// The layer of the step's main node; null if it has none.
  std::shared_ptr<const Origin> origin;
  /// Which kernel ran, such as "conv 3x3 + bias + relu".
  std::string kernel;
  double milliseconds;
  /// The number of the graph's part that the step is in: see `cut_into_parts`.
  std::size_t part = 0;
};
using Profile = std::vector<StepTime>;

/// A segment's steps, sized and given their memory for one set of shapes.
class Plan {
 public:
  virtual ~Plan() = default;

  /// The outputs are allocated already. If there is a `profile`, each step's time is added to it.
  virtual void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) = 0;
};

/// The steps that were chosen for a segment, whatever its free sizes turn out to be.
class Planner {
 public:
  virtual ~Planner() = default;

  /// `earlier` is another of this planner's plans, or null. Steps whose shapes have not changed are
  /// taken from it. Returns null if the chosen steps do not suit these shapes.
  virtual std::unique_ptr<Plan> plan(std::shared_ptr<const Shapes> shapes, const Plan* earlier) = 0;
};

/// A device, with the threads and the working memory that one engine uses on it.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The segment and its solver outlive the planner.
  virtual std::unique_ptr<Planner> choose_steps(const Graph& segment,
                                                const ShapeSolver& solver) = 0;

  /// The threads that a run uses, the caller's included.
  virtual int threads() const = 0;
  /// The working memory that is kept between runs.
  virtual std::int64_t working_bytes() const = 0;
  /// Lets go of the working memory if it `is_oversized` for the runs since the last call.
  virtual void trim() = 0;
};

/// True if a buffer is worth giving back, at the price of allocating a smaller one.
constexpr bool is_oversized(std::int64_t held_bytes, std::int64_t needed_bytes) {
  return held_bytes > (1 << 20) && held_bytes / 4 > needed_bytes;
}

}  // namespace netlift::runtime
