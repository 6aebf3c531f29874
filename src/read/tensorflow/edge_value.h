#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compose/wire.h"
#include "graph/network.h"

namespace netlift::tensorflow {

struct Noise;
struct Spread;
struct Variable;

/// A node that netlift cannot compute.
struct Blocker {
  std::shared_ptr<const Origin> origin;
  std::string reason;
};

/// What is known of the items of a TensorList or a TensorArray.
struct ListItems {
  Shape declared = Shape::unranked();
  /// A shape that suits all that have been written, if any has.
  std::optional<Shape> written;
  /// Writing past the end lengthens it.
  bool grows = false;
};

/// What flows along one of the graph's edges. The default is nothing: an output that is not wanted.
struct Item {
  Item(Wire tensor = {}) : wire(tensor) {}

  /// A tensor or a list of them.
  Wire wire;
  /// In its place, a handle or a reference, whose value depends on when it is read.
  Variable* variable = nullptr;
  /// In its place, the side of a Switch that is not taken.
  bool is_dead = false;

  /// The name that inspection shows.
  std::string name;
  /// Set if this is a weight of the layers that read it.
  std::shared_ptr<const SourceWeight> weight;
  /// The first unsupported node that this depends on. Its dtype and shape are then a guess.
  std::shared_ptr<const Blocker> blocker;
  ListItems list;
  /// What later nodes may recognise in a tensor: see ops/noise.h and ops/dilation.h.
  std::shared_ptr<const Noise> noise;
  std::shared_ptr<const Spread> spread;

  explicit operator bool() const { return wire || variable != nullptr || is_dead; }
};

using Items = std::vector<Item>;

/// Adds an Unsupported node that reads `inputs`, and returns its outputs.
Items blocked(Graph& graph, const std::shared_ptr<const Blocker>& blocker,
              std::vector<Fact> outputs, const Items& inputs = {});

/// What is known of a tensor that has one of these two shapes.
Shape loosened(const Shape& a, const Shape& b);

/// The same for the items of one of two lists.
ListItems loosened(const ListItems& a, const ListItems& b);

}  // namespace netlift::tensorflow
