#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/kernels/target.h"
#include "base/fail.h"
#include "compose/wire.h"
#include "runtime/engine.h"
#include "support/allocations.h"
#include "support/tensors.h"

namespace netlift::test {

runtime::Engine engine_for(const std::shared_ptr<const runtime::Program>& program, int threads);

/// A graph with seeded random inputs and weights, to be run on the fast path and on the reference.
class Trial {
 public:
  Wire input(const Sizes& shape) { return input(random(shape)); }
  Wire input(const Tensor& values);
  Wire weight(const Sizes& shape, double limit = 1) { return constant(random(shape, limit)); }
  /// A weight that a file stored as float16.
  Wire float16_weight(const Sizes& shape);
  Wire constant(const Constant& values) { return {graph, graph.add_constant(values)}; }
  Tensor random(const Sizes& shape, double limit = 1);

  void output(Wire value) { graph.add_output("output", value.value()); }

  std::shared_ptr<const runtime::Program> program(Precision precision = Precision::as_saved) const;
  /// An engine for the graph on the CPU.
  runtime::Engine engine(int threads = 1, Precision precision = Precision::as_saved) const {
    return engine_for(program(precision), threads);
  }
  /// One that plans for another machine's caches and threads.
  runtime::Engine engine(const kernels::Target& target) const;
  /// The names of the steps that the graph is lowered to.
  std::vector<std::string> steps(const kernels::Target& target = kernels::host_target(1)) const;

  /// Succeeds if, on each instruction set and on one thread and three, the outputs agree with the
  /// reference, no input is read past either end or changed, and a repeat run allocates nothing.
  ::testing::AssertionResult agrees_with_reference(double tolerance = 2e-6) const;
  /// The same for a plan that was made for another machine's caches and threads.
  ::testing::AssertionResult agrees_when_planned_for(const kernels::Target& target,
                                                     double tolerance) const;
  /// `agrees_with_reference` for one more output, and only if no step falls back to reference code.
  ::testing::AssertionResult runs_on_kernels(Wire result, double tolerance = 2e-6);

  Graph graph;
  std::vector<Tensor> inputs;

 private:
  std::uint64_t seed_ = 0;
};

/// Sizes on both sides of each vector width, panel and strip.
inline const Sizes edge_sizes = {1, 3, 8, 15, 16, 17, 32, 33, 48, 63, 64, 65, 100};

}  // namespace netlift::test
