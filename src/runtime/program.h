#pragma once

#include "eval/states.h"
#include "graph/graph.h"
#include "netlift/options.h"
#include "runtime/weight_store.h"

namespace netlift::runtime {

/// What is true of a whole model, and bears on the choice of steps in each of its segments.
struct ModelTraits {
  ModelTraits(const Graph& simplified, Precision asked_precision);

  Precision precision;
  /// True if an input has a free size besides the batch. No size may then decide how a weight is
  /// packed, since the next run could bring another.
  bool has_free_sizes;
  /// The smallest constant that may guard a logarithm or a division: see `passes::least_epsilon`.
  double least_epsilon;
};

/// A model's graph in the form that runs, and its packed weights. Any number of engines on any
/// threads share one.
class Program {
 public:
  Program(const Graph& simplified, const ModelTraits& traits);
  Program(const Graph& simplified, Precision precision)
      : Program(simplified, ModelTraits(simplified, precision)) {}

  /// It has no states. Each of the model's states is one more input and one more output here, after
  /// the model's own.
  const Subgraph& graph() const { return graph_; }
  /// What supplies those inputs. Each engine takes a copy.
  const States& initial_states() const { return initial_states_; }
  const ModelTraits& traits() const { return traits_; }
  WeightStore& weights() const { return weights_; }

 private:
  Program(const ModelTraits& traits, Graph prepared);

  ModelTraits traits_;
  States initial_states_;
  Subgraph graph_;
  mutable WeightStore weights_;
};

}  // namespace netlift::runtime
