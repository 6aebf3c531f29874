#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "graph/network.h"

namespace netlift::tensorflow {

struct UniformNoise;
struct SpaceToBatchChain;
struct Variable;

/// A node that netlift cannot compute, and why. It blocks every output that depends on it.
struct Blocker {
  std::shared_ptr<const Origin> origin;
  std::string reason;
  ErrorKind kind = ErrorKind::unsupported;
};

/// What is known of the items of a TensorList or a TensorArray.
struct ListItems {
  Shape declared = Shape::unranked();
  /// The common shape of the items that have been written so far, if there are any.
  std::optional<Shape> written;
  /// Whether writing past the end makes the list longer.
  bool grows = false;
};

/// The value on one of the graph's edges: a tensor, a list, a variable or a dead branch. A
/// default-constructed one is empty, and stands for an output that nothing reads.
struct EdgeValue {
  EdgeValue(Wire tensor = {}) : wire(tensor) {}

  /// A tensor, or a list of tensors.
  Wire wire;
  /// Set instead of `wire` for a resource handle or a reference. Its value depends on when it is
  /// read.
  Variable* variable = nullptr;
  /// Set instead of `wire` for the output of a Switch that is not taken, which TensorFlow calls
  /// dead.
  bool is_dead = false;

  /// The tensor's name as `inspect` shows it.
  std::string name;
  /// Set if `inspect` should list the value as a weight of the layers that read it.
  std::shared_ptr<const SourceWeight> weight;
  /// The first unsupported node that the value depends on. If it is set, the dtype and shape are
  /// guesses.
  std::shared_ptr<const Blocker> blocker;
  ListItems list;
  /// Set while the value is part of a pattern that a later node replaces: a dropout (ops/random.h)
  /// or a dilated convolution (ops/dilation.h).
  std::shared_ptr<const UniformNoise> noise;
  std::shared_ptr<const SpaceToBatchChain> space_to_batch;

  explicit operator bool() const { return wire || variable != nullptr || is_dead; }
};

using EdgeValues = std::vector<EdgeValue>;

/// Adds an Unsupported node that reads `inputs`, and returns its outputs.
EdgeValues add_unsupported(Graph& graph, const std::shared_ptr<const Blocker>& blocker,
                           std::vector<Fact> outputs, const EdgeValues& inputs = {});

/// What is known of the items of a list that is either `a` or `b`.
ListItems common_items(const ListItems& a, const ListItems& b);

}  // namespace netlift::tensorflow
