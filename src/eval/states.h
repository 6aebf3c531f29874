#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netlift {

/// The tensors that a graph's states hold between runs. The interpreter and the runtime share it.
///
/// A state of fixed shape starts from its initial value. One with free sizes starts as zeros: a
/// size that it shares with an input, such as the batch, is the first run's, and any other is 0.
class States {
 public:
  explicit States(const Graph& graph);

  std::size_t size() const { return rules_.size(); }

  /// The states for a run with these inputs. Fails if they disagree about a size that they share.
  std::span<const Tensor> for_run(std::span<const Tensor> inputs);

  /// Ends a run by moving `next` into the states. Fails, and changes nothing, if a tensor has a
  /// shape that its state cannot have.
  ///
  /// A state keeps its value if its next one is null, or is empty along an axis that is fixed or
  /// shared with an input. That is how a merged decoder says that its encoder's cache is unchanged.
  void advance(std::span<Tensor> next);

  void reset();

 private:
  // An axis of one of the graph's inputs or, counting on from those, of one of its states.
  struct Axis {
    std::size_t port;
    int axis;
  };
  struct Rule {
    Constant initial;
    Shape shape;
    // For each axis, the first one that has the same symbol, if that is another.
    std::vector<std::optional<Axis>> same_as;
    // The value that the state last started from.
    Tensor start;
  };

  std::size_t input_count() const { return port_names_.size() - rules_.size(); }
  const Tensor& start_of(Rule& rule, std::span<const Tensor> inputs) const;
  void check_shared_sizes(std::size_t index, std::span<const Tensor> inputs) const;
  bool is_placeholder(std::size_t index, const Tensor& next) const;

  std::vector<std::string> port_names_;
  std::vector<Rule> rules_;
  std::vector<Tensor> tensors_;
  bool has_run_ = false;
};

}  // namespace netlift
