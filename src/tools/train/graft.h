#pragma once

#include <string>
#include <vector>

#include "graph/network.h"
#include "tools/train/stack.h"

// The two parts of a trained model as networks: what is frozen, and what is put on top.

namespace netlift::train {

/// The name of what a network's head reads or, if it has no head, of its only output.
std::string features_of(const Network& network);

/// The part of a network that a tensor depends on, with that tensor as its only output.
/// Fails if there is no tensor of this name.
Network cut_at(const Network& network, const std::string& tensor);

/// A network that gives its one float32 input as it is.
Network bare_input(const Sizes& shape);

/// Names the layers that have no name. Fails if a name is one of the network's, or comes twice.
void name_layers(std::vector<Dense>& layers, const Network& frozen);

/// The stack as it is now, on top of the only output of `frozen`.
Network graft(const Network& frozen, const Stack& stack);

/// The name of the layer that `with_scaled_input` adds, and of its result.
inline constexpr const char* input_scaling_name = "netlift_preprocess";

/// (x - mean) * scale, after the places along one axis are put in another order.
struct InputScaling {
  /// Counted from the back.
  int axis = -1;
  /// Empty to leave them as they are.
  std::vector<std::int64_t> order;
  /// One number, or one for each place along the axis.
  std::vector<float> mean;
  std::vector<float> scale;
};

/// A network of one input and one output, with this arithmetic before all else. An input of
/// integers becomes uint8, unless it is uint16, and its former dtype must hold the results.
Network with_scaled_input(const Network& network, const InputScaling& scaling);

}  // namespace netlift::train
