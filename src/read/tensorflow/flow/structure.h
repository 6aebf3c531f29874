#pragma once

#include "read/tensorflow/file/definitions.h"

// TensorFlow 1 expresses control flow with dataflow nodes: Switch, Merge, Enter, Exit and
// NextIteration. These functions add the equivalent If or While node, which TensorFlow calls
// functionalizing. The Merge and Exit nodes become identities of its outputs, so their names still
// work.
namespace netlift::tensorflow {

/// Converts every loop and branch that the region needs.
void functionalize(const Region& region);

/// Converts the branches of a region whose loops are already converted. A Merge that does not join
/// the two sides of one condition is left as it is.
void functionalize_branches(const Region& region);

/// Replaces a node by an Identity or an IdentityN of `sources`. It keeps its name and its control
/// inputs.
void turn_into_identity(NodeDef& node, std::vector<Edge> sources);

}  // namespace netlift::tensorflow
