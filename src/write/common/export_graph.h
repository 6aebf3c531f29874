#pragma once

#include <set>
#include <string>
#include <vector>

#include "write/common/program.h"

namespace netlift::write {

/// The inputs and outputs of a graph that are channels-last images.
struct ImagePorts {
  std::set<std::string> inputs;
  std::set<std::string> outputs;
  /// True if any input or output is a channels-first image.
  bool has_channels_first = false;
};

/// Infers the layout of each input and output from the convolutions, poolings and resizes that it
/// is connected to.
ImagePorts image_ports(const Graph& graph);

/// A graph with the inputs and outputs that the written file will have.
struct ExportGraph {
  /// Simplified. The source's inputs and outputs come first, in their order, and then its states.
  Graph graph;
  std::vector<CarriedState> states;
  std::vector<std::string> notes;
};

/// Turns each state into an input and an output, and makes the `to_transpose` images
/// channels-first. An output that has the name of a different input is renamed, with a note.
ExportGraph prepare_for_export(const Graph& source, const ImagePorts& to_transpose);

}  // namespace netlift::write
