#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace netlift::ops {

/// (sizes) -> a tensor of those sizes, with new random numbers each time that the node runs.
/// They come from the RandomGenerator that is in use on the thread.
struct Random {
  static constexpr std::string_view name = "Random";
  static constexpr Traits traits{.folds = false, .shape_inputs = inputs_at(0)};

  enum class Distribution : std::uint8_t {
    uniform,  // In [0, 1).
    normal,   // With mean 0 and deviation 1.
  };
  Distribution distribution;
  /// float32 or float64.
  DType dtype;
  /// Identifies the node. Each stream has numbers of its own, so that a node's result does not
  /// depend on which other nodes run, which differs between the fast and the reference path.
  std::uint64_t stream;
  /// The seed that the file gives this node. Nodes with the same seed draw the same numbers.
  std::optional<std::uint64_t> seed;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// A Random node that the graph's outputs depend on, in a subgraph too, or else null.
const Node* find_random_node(const Graph& graph);

/// The state of a session's random numbers. They are those of the counter-based generator
/// Philox4x32-10, so each is a pure function of the seed, the node, the run and its own position.
class RandomGenerator {
 public:
  /// Without a seed, one is taken from the operating system when a node first needs it.
  explicit RandomGenerator(std::optional<std::uint64_t> seed = {}) : seed_(seed) {}

  /// One run of a model. Until it is destroyed, the Random nodes on this thread use the generator.
  class Run {
   public:
    explicit Run(RandomGenerator& generator);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run();

   private:
    RandomGenerator* outer_;
  };

  /// Starts again as a new generator with the same seed would.
  void reset();

 private:
  friend struct Random;

  std::uint64_t key_for(const Random& node);
  /// Reserves the next blocks of a stream, and returns the number of the first.
  std::uint64_t take_blocks(std::uint64_t stream, std::uint64_t count);

  std::optional<std::uint64_t> seed_;
  std::optional<std::uint64_t> system_seed_;
  std::uint64_t run_ = 0;
  // How many blocks each stream has given in this run. A node in a loop draws several times.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> blocks_taken_;
};

}  // namespace netlift::ops
