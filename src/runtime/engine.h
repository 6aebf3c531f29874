#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "netlift/options.h"

namespace netlift::runtime {

/// A simplified graph and its packed weights. Any number of engines on any threads share one.
class Program {
 public:
  Program(Graph simplified, Precision precision);
  ~Program();

  const Graph& graph() const;

 private:
  friend class Engine;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The time that one step of a plan took.
struct StepTime {
  /// The layer of the step's main node; null if it has none.
  std::shared_ptr<const Origin> origin;
  /// Which kernel ran, such as "conv 3x3 + bias + relu".
  std::string kernel;
  double milliseconds;
};

/// Fails unless the caller's tensor for an output has that output's shape.
void check_destination(const std::string& output, const std::vector<std::int64_t>& shape,
                       const Tensor& destination);

/// Runs a program on the fast kernels. It owns the threads, the arena and the states, and belongs
/// to one thread at a time. After the first run at a set of shapes, a run allocates nothing.
class Engine {
 public:
  /// 0 threads stands for the cores that the process may use.
  Engine(std::shared_ptr<const Program> program, int threads);
  ~Engine();

  /// `inputs` are in the graph's order and have its dtypes. Returns the outputs in the graph's
  /// order, in a list that is valid until the next run. The tensors in it are the caller's: their
  /// memory is used again only once every copy of the handle is gone.
  /// `destinations`, if there are any, are written and returned instead: one for each output, of
  /// its dtype, and apart from each other and from the inputs. Their shapes are checked here.
  std::span<const Tensor> run(std::span<const Tensor> inputs,
                              std::span<const Tensor> destinations = {});

  /// Runs once and times each step.
  std::vector<StepTime> profile(std::span<const Tensor> inputs);

  /// Returns every state to its initial value.
  void reset_states();

  int threads() const;
  std::int64_t arena_bytes() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace netlift::runtime
