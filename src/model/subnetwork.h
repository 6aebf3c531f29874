#pragma once

#include <functional>
#include <string>

#include "graph/network.h"

namespace netlift {

/// Adds an input of this name, dtype and shape to a graph, and returns the value that takes the
/// original input's place. That may be something computed from the new input.
using InputMaker = std::function<Value(Graph&, const std::string&, DType, const Shape&)>;

/// Copies the nodes and layers that `last` depends on into `copy`, a network with no output yet,
/// and returns the copy of `last`. Fails if `last` depends on a state.
Value copy_subnetwork(const Network& source, Value last, Network& copy,
                      const InputMaker& make_input = &Graph::add_input);

}  // namespace netlift
