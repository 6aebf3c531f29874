#pragma once

#include <string>
#include <vector>

#include "graph/network.h"
#include "tools/train/mlp.h"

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

}  // namespace netlift::train
