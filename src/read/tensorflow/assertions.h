#pragma once

#include <string>
#include <vector>

#include "read/tensorflow/edge_value.h"

// TensorFlow gives no answer if an Assert fails, so netlift must not either. An Assert is attached
// by control edges, which netlift's graphs do not have. Assertions are therefore collected while
// reading, and the outputs are made to depend on them.
namespace netlift::tensorflow {

struct Assertion {
  /// Every element must be true.
  Wire holds;
  /// The error message. It is empty if `holds` comes from a branch or a loop that raises its own
  /// error.
  std::string otherwise;
};

/// Adds a scalar that is always true, but whose computation fails the run if an assertion does not
/// hold.
Wire add_checks(Graph& graph, const std::vector<Assertion>& assertions);

/// Makes the outputs depend on the assertions. An assertion that needs an unsupported op, or an
/// input that the outputs do not need, is dropped: it guards a part of the graph that the user has
/// cut off.
void guard_outputs(Graph& graph, std::vector<Port>& outputs, std::vector<Assertion> assertions);

}  // namespace netlift::tensorflow
