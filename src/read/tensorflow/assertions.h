#pragma once

#include <string>
#include <vector>

#include "read/tensorflow/edge_value.h"

// A graph in which an Assert fails has no answer. Assertions hang on control edges, which netlift's
// graphs lack, so they are collected while reading and checked just before the outputs.
namespace netlift::tensorflow {

struct Assertion {
  /// Every element must be true.
  Wire holds;
  /// What the error says; empty if `holds` comes from a branch or a loop that checks by itself.
  std::string otherwise;
};

/// A scalar of `graph` that is true, and whose computation fails the run if an assertion does.
Wire checked(Graph& graph, const std::vector<Assertion>& assertions);

/// Makes the outputs fail if an assertion does. One that needs a further input or an unsupported op
/// is left out: it guards a part of the graph that the user has cut off.
void guard_outputs(Graph& graph, std::vector<Port>& outputs, std::vector<Assertion> assertions);

}  // namespace netlift::tensorflow
