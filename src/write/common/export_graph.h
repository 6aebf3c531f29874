#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "write/common/program.h"

namespace netlift::writing {

/// The inputs and outputs of a graph that are channels-last images.
struct ImagePorts {
  std::set<std::string> inputs;
  std::set<std::string> outputs;
  /// True if any input or output is an image that has its channels first.
  bool has_channels_first = false;
};

/// Tells each port's layout from the convolutions, poolings and resizes that it is joined to.
ImagePorts image_ports(const Graph& graph);

/// A graph as a file is to hold it, and how its inputs and outputs came to be.
struct Exposed {
  /// Simplified. The source's inputs and outputs come first, in their order, and then its states.
  Graph graph;
  std::vector<CarriedState> states;
  std::vector<std::string> notes;
};

/// Makes an input and an output of each state, and turns the `turned` images to channels-first.
/// An output that has the name of an input, and is not that input, gets another.
Exposed expose(const Graph& source, const ImagePorts& turned);

}  // namespace netlift::writing
